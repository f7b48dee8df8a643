// Hand-drawn outlines. The line's offset and width vary along its length, and change whenever
// `time.y` does. Lengths are in units of the edge falloff's width.
// v_uv.x: the jitter phase along the line.
// v_uv.y: the offset across the line.
// v_uv.z: the line's half width. It is negated if the line is not fogged.
// v_uv.w: the jitter amplitude.
vec4 get_surface_color() {
    float phase = v_uv.x;
    float low_frequency = fast_cosine(phase * 0.9 + time.y);
    float high_frequency = fast_cosine(phase * 2.3 - time.y * 1.7);
    float jitter = v_uv.w * (0.65 * low_frequency + 0.35 * high_frequency);
    float half_width = abs(v_uv.z) * (1.0 + min(v_uv.w, 0.5) * 0.45 * fast_cosine(phase * 0.6 + time.y * 2.3));
    float coverage = clamp(half_width - abs(v_uv.y - jitter) + 0.5, 0.0, 1.0);
    return vec4(v_color.rgb, v_color.a * coverage);
}
