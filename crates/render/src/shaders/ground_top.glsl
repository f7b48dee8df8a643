// Top faces of the ground. `v_pattern` is 0 for striped turf, and 1 for bare ground.
vec4 get_surface_color() {
    float stripe = get_coverage((triangle_wave(v_uv.x * 0.25) - 0.5) * 2.0);
    return vec4(mix(turf.rgb * (1.0 + 0.035 * stripe), mix(v_color.rgb, vec3(1.0), 0.3), v_pattern), 1.0);
}
