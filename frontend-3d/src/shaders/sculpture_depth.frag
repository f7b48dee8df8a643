// Sphere-traces one pixel of a sculpture, and writes only its depth, for the shadow cache.
flat in vec2 v_march_range;

void main() {
    Ray ray = get_pixel_ray(gl_FragCoord.xy);
    float t = v_march_range.x;
    Block block;
    if (!march_ray(ray, t, v_march_range.y, block)) discard;
    gl_FragDepth = max(get_window_depth(ray.world_origin + ray.world_direction * t), 0.0);
}
