// Side faces of the ground. Pattern ids: 0 has turf on top, and 1 is bare. `IS_MASONRY` and
// `HAS_WINDOWS` are constants, 0.0 or 1.0, so the compiler removes the unused terms.
vec4 get_surface_color() {
    float distance_along_edge = v_uv.z;
    float depth_below_top = v_uv.w;
    float is_bare = v_pattern;

    // The rock strata are horizontal, regardless of the track's slope.
    float strata_height = v_uv.y + 0.07 * fast_cosine(v_uv.x * 0.09 + v_uv.y * 0.13) + 0.025 * fast_cosine(v_uv.x * 0.31);
    float strata = get_coverage((triangle_wave(strata_height * 0.42) - 0.62) * 1.2) + 0.7 * get_coverage((triangle_wave(strata_height * 0.27 + 0.3) - 0.93) * 1.85);
    vec3 wall_color = v_color.rgb * mix(vec3(1.0), vec3(0.94, 0.895, 0.85), strata + min(depth_below_top * 0.13, 1.0));

    // Masonry has rows of bricks instead of strata, and a toothed brass plate instead of turf.
    wall_color = mix(wall_color, v_color.rgb * (get_brick_shade(v_uv.xy) - min(depth_below_top * 0.02, 0.12)), IS_MASONRY);

    // Town walls have a grid of arched windows, some of them lit.
    vec2 window_cell = vec2(v_uv.x / 3.7, (depth_below_top - 0.45) / 2.9);
    vec2 window_offset = (fract(window_cell) - vec2(0.5, 0.34)) * vec2(3.7, 2.9);
    float window_random = fract(floor(window_cell.x) * 0.618 + floor(window_cell.y) * 0.37);
    float window_distance = min(0.3 - length(vec2(window_offset.x, min(window_offset.y, 0.0))), 0.42 - window_offset.y);
    vec3 window_color = window_random < 0.42 ? vec3(1.0, 0.83, 0.45) : wall_color * 0.6;
    window_color = mix(wall_color * 0.45, window_color, get_coverage(min(window_distance - 0.05, min(abs(window_offset.x), abs(window_offset.y - 0.05)) - 0.02)));
    wall_color = mix(wall_color, window_color, get_coverage(window_distance) * HAS_WINDOWS * step(window_random, 0.72) * (1.0 - is_bare) * step(0.0, window_cell.y));

    // The turf's scalloped lower edge, and the highlight under it, follow the top edge of the
    // ground.
    float scallop = triangle_wave(distance_along_edge * 1.5);
    float teeth_depth = 0.26 + 0.14 * clamp((0.56 - scallop) * 5.0, 0.0, 1.0);
    float turf_depth = mix(0.34 + 0.05 * fast_cosine(distance_along_edge * 0.23) - 0.11 * scallop * scallop, teeth_depth, IS_MASONRY) * (1.0 - is_bare);
    vec3 color = mix(wall_color, mix(v_color.rgb, vec3(1.0, 0.98, 0.92), 0.5 - 0.25 * IS_MASONRY), get_coverage(0.62 - 0.44 * is_bare - depth_below_top));
    color = mix(color, color * vec3(0.84, 0.8, 0.76), get_coverage(turf_depth + 0.07 - depth_below_top) * (1.0 - is_bare));
    color = mix(color, turf.rgb * mix(vec3(0.8, 0.88, 0.92), vec3(0.92, 0.83, 0.74), IS_MASONRY), get_coverage(turf_depth - depth_below_top) * (1.0 - is_bare));
    return vec4(color, 1.0);
}
