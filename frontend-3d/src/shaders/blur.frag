// Blurs the occlusion map over 3x3 texels, which averages the nine rotations of its sampling
// spiral. The output is x: the blurred occlusion; y: the unblurred depth; z: the blurred depth;
// w: the minimum depth nearby.
in vec2 v_texcoord;
uniform sampler2D source_texture;
out vec4 out_color;

float fetch_depth(int x, int y) {
    return texelFetch(source_texture, ivec2(x, y), 0).y;
}

void main() {
    // Four bilinear samples between texels cover 3x3 texels.
    vec2 offset = (2.0 / 3.0) / vec2(textureSize(source_texture, 0));
    vec2 mirrored_offset = vec2(offset.x, -offset.y);
    vec4 sum = texture(source_texture, v_texcoord + offset) + texture(source_texture, v_texcoord - offset)
        + texture(source_texture, v_texcoord + mirrored_offset) + texture(source_texture, v_texcoord - mirrored_offset);
    // The map looks down, so the minimum depth is the highest nearby surface. Occlusion fades with
    // distance below it, so the blurred edge of a high occluder fades like its interior.
    ivec2 center = ivec2(gl_FragCoord.xy);
    ivec2 low = max(center - 2, 0), high = min(center + 2, textureSize(source_texture, 0) - 1);
    float depth = fetch_depth(center.x, center.y);
    float min_depth = min(min(sum.y / 4.0, depth), min(fetch_depth(low.x, center.y), fetch_depth(high.x, center.y)));
    min_depth = min(min_depth, min(fetch_depth(low.x, low.y), min(fetch_depth(center.x, low.y), fetch_depth(high.x, low.y))));
    min_depth = min(min_depth, min(fetch_depth(low.x, high.y), min(fetch_depth(center.x, high.y), fetch_depth(high.x, high.y))));
    out_color = vec4(sum.x / 4.0, depth, sum.y / 4.0, min_depth);
}
