// Marches one cone through a square tile of pixels, and draws the tile as one point sprite. The
// sprite is moved outside clip space if the cone hits nothing.
in vec2 tile_center;
flat out vec2 v_march_range; // the interval of `t` to march for each ray

void main() {
    // 0.71 is half the diagonal of a unit square, so the cone contains the entire tile.
    float t_start = march_cone(get_pixel_ray(tile_center), CONE_TILE_PIXELS * 0.71);
    v_march_range = vec2(t_start, 1e9);
    gl_PointSize = CONE_TILE_PIXELS;
    gl_Position = vec4(t_start < 0.0 ? vec2(2.0) : tile_center / viewport_size * 2.0 - 1.0, t_start < 0.0 ? 2.0 : 0.0, 1.0);
}
