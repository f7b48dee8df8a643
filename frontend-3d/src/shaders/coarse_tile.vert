// Classifies a coarse tile by the coarse pass's samples at its four corners. If they are similar, the
// tile is interpolated from them; otherwise it is ray-marched. The two cases are separate draw
// calls, selected by `INTERPOLATES`, because software GL executes both branches of an `if`.
in vec2 tile_center;
uniform sampler2D coarse_colors;
uniform highp sampler2D coarse_depths;
flat out vec2 v_march_range;
flat out vec4 v_corner_depths;

// Returns a corner's color in xyz, and its depth in w. The depth is 1 if its ray hit nothing.
vec4 fetch_corner(int x, int y) {
    ivec2 texel = ivec2(tile_center / COARSE_TILE_PIXELS) + ivec2(x, y);
    return vec4(texelFetch(coarse_colors, texel, 0).rgb, texelFetch(coarse_depths, texel, 0).x);
}

void main() {
    mat4 corners = mat4(fetch_corner(0, 0), fetch_corner(1, 0), fetch_corner(0, 1), fetch_corner(1, 1));
    vec4 corner_min = min(min(corners[0], corners[1]), min(corners[2], corners[3]));
    vec4 corner_max = max(max(corners[0], corners[1]), max(corners[2], corners[3]));
    // 1 - depth is inversely proportional to the distance, so this tolerance is 3% of the distance.
    bool is_smooth = corner_max.w < 1.0 && max_component(corner_max.rgb - corner_min.rgb) < 0.16 && corner_max.w - corner_min.w < 0.03 * (1.0 - corner_min.w);
    bool is_drawn = corner_min.w < 1.0 && is_smooth == INTERPOLATES;
    v_corner_depths = transpose(corners)[3];
    // March over the depth range of the corners that hit, with a margin, because the surface may
    // extend beyond it between them.
    Ray ray = get_pixel_ray(tile_center);
    vec4 clip_origin = view_projection * vec4(ray.world_origin, 1.0);
    vec4 clip_direction = view_projection * vec4(ray.world_direction, 0.0);
    vec4 hit_depths = v_corner_depths * vec4(lessThan(v_corner_depths, vec4(1.0)));
    vec2 ndc_depth_range = vec2(corner_min.w, max(max_component(hit_depths.xyz), hit_depths.w)) * 2.0 - 1.0;
    vec2 t = (clip_origin.z - ndc_depth_range * clip_origin.w) / (ndc_depth_range * clip_direction.w - clip_direction.z);
    v_march_range = t + vec2(-1.5, 10.0) * COARSE_TILE_PIXELS * (ray.pixel_width.x + ray.pixel_width.y * t);
    // The coarse samples may belong to another sculpture, in front of this one or behind it.
    vec3 margin = COARSE_TILE_PIXELS * (ray.pixel_width.x + ray.pixel_width.y * t.y) / voxel_size;
    vec2 box_range = intersect_box(ray, occupied_min - margin, occupied_max + margin);
    is_drawn = is_drawn && max(box_range.x, v_march_range.x) < min(box_range.y, v_march_range.y);
    gl_PointSize = COARSE_TILE_PIXELS;
    // A position outside clip space discards the point.
    gl_Position = is_drawn ? vec4(tile_center / viewport_size * 2.0 - 1.0, 0.0, 1.0) : vec4(2.0, 2.0, 2.0, 1.0);
}
