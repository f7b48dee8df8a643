// The sea: rows of dashed wave crests that drift over time.
vec4 get_surface_color() {
    vec2 sea_position = v_uv.xy;
    float row = sea_position.y * 0.3 + 0.08 * fast_cosine(sea_position.x * 0.33 + time.x * 0.12);
    float row_index = floor(row + 0.5);
    float dash = triangle_wave(sea_position.x * 0.085 + row_index * 0.382 + time.x * 0.012) - 0.66;
    float crest = get_coverage((min(dash * 0.5, 0.075) - (1.0 - triangle_wave(row))) * 0.4);
    return vec4(mix(v_color.rgb, vec3(1.0, 0.99, 0.95), 0.6 * crest), 1.0);
}
