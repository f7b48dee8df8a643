// Brick walls that are not part of the ground.
vec4 get_surface_color() {
    return vec4(v_color.rgb * get_brick_shade(v_uv.xy), 1.0);
}
