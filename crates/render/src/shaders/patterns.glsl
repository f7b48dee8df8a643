// Procedural patterns.
// Pattern ids: 0 plain, 2 planks, 3 stripes, 4 gloss, 5 chevrons, 6 dots.
vec4 get_surface_color() {
    vec3 color = v_color.rgb;
    vec2 uv = v_uv.xy;
    float pattern = v_pattern;
    if (pattern > 5.5) {
        vec2 dot_offset = (fract(uv * 2.0 + vec2(0.5, 0.0)) - 0.5) * 0.5;
        color = mix(color, vec3(1.0, 0.98, 0.94), 0.75 * get_coverage(0.095 - length(dot_offset)));
    } else if (pattern > 4.5) {
        // The chevrons sharpen with the conveyor's speed, `v_uv.z`. At zero speed they are straight
        // bars.
        float chevron_slope = sign(v_uv.z) * 0.5 + clamp(v_uv.z * 0.22, -1.0, 1.0);
        float chevron = get_coverage((0.3 - triangle_wave(uv.x + abs(uv.y) * chevron_slope)) * 0.4) * get_coverage(0.2 - abs(uv.y));
        color = mix(color, mix(vec3(0.62, 0.65, 0.74), vec3(1.0, 0.8, 0.3), min(abs(v_uv.z) * 9.0, 1.0)), chevron);
    } else if (pattern > 3.5) {
        float diagonal = uv.x * 0.4 - uv.y * 0.36;
        float glint = get_coverage((0.11 - triangle_wave(diagonal)) * 1.1) + get_coverage((0.035 - triangle_wave(diagonal + 0.11)) * 1.1);
        color = mix(color * mix(vec3(0.8, 0.92, 1.0), vec3(1.04), clamp(uv.y * 1.6 + 0.8, 0.0, 1.0)), vec3(1.0), 0.9 * glint);
    } else if (pattern > 2.5) {
        color = mix(color, vec3(0.24, 0.23, 0.33), get_coverage((triangle_wave((uv.x - uv.y) * 1.4) - 0.56) * 0.25));
    } else if (pattern > 1.5) {
        float plank_gap = get_coverage(0.014 - (1.0 - triangle_wave(uv.x * 1.7)) * 0.29);
        color *= 1.0 + 0.05 * step(0.5, fract(uv.x * 0.85)) - 0.3 * plank_gap;
    }
    return vec4(color, 1.0);
}
