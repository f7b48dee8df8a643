// Fills a tile where the low-resolution (coarse) pass varies smoothly, by bilinear interpolation
// of that pass's color and depth.
flat in vec4 v_corner_depths;
uniform sampler2D coarse_colors;
out vec4 out_color;

void main() {
    vec2 coarse_position = gl_FragCoord.xy / COARSE_TILE_PIXELS;
    out_color = textureLod(coarse_colors, (coarse_position + 0.5) / vec2(textureSize(coarse_colors, 0)), 0.0);
    vec2 row_depths = mix(v_corner_depths.xz, v_corner_depths.yw, fract(coarse_position.x));
    gl_FragDepth = mix(row_depths.x, row_depths.y, fract(coarse_position.y));
}
