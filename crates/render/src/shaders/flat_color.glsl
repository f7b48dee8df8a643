// Surfaces that have only a vertex color.
vec4 get_surface_color() {
    return vec4(v_color.rgb, 1.0);
}
