// The Toybox realm's lowland (the plane far below the track): a checkered play mat.
vec4 get_surface_color() {
    vec2 wave = vec2(triangle_wave(v_uv.x * 0.09), triangle_wave(v_uv.y * 0.09)) - 0.5;
    float square = get_coverage(sign(wave.x * wave.y) * min(abs(wave.x), abs(wave.y)) * 2.5);
    return vec4(mix(v_color.rgb, vec3(1.0, 0.98, 0.94), 0.55 * square), 1.0);
}
