// Computes ambient occlusion from the top-down depth map. For the topmost surface at each texel, it
// outputs the occlusion by higher surfaces nearby, and the depth, from 0 to 1.
in vec2 v_texcoord;
uniform sampler2D source_texture;
out vec4 out_color;

void main() {
    const int TAP_COUNT = 8;
    float depth = texture(source_texture, v_texcoord).x * OCCLUSION_DEPTH;
    float occlusion_sum = 0.0;
    // Each texel of a 3x3 group rotates the sampling spiral differently, so that blurring gives
    // nine times the taps.
    vec2 cell = mod(floor(gl_FragCoord.xy), 3.0);
    float rotation_index = cell.x * 3.0 + cell.y;
    vec2 direction = vec2(cos(rotation_index * 0.7), sin(rotation_index * 0.7));
    for (int tap = 0; tap < TAP_COUNT; tap++) {
        float radius_meters = 0.12 + 0.075 * (float(tap) + fract(rotation_index * 0.44));
        // Rotate by the golden angle.
        direction = mat2(-0.737, 0.675, -0.675, -0.737) * direction;
        vec2 offset = direction * radius_meters / OCCLUSION_WIDTH;
        // Subtracting 0.8 times the radius prevents an ordinary slope from occluding itself.
        float height_above = depth - texture(source_texture, v_texcoord + offset).x * OCCLUSION_DEPTH - 0.8 * radius_meters;
        occlusion_sum += clamp(height_above * 3.0, 0.0, 1.0) * clamp(2.2 - height_above * 0.5, 0.0, 1.0);
    }
    out_color = vec4(min(occlusion_sum * 2.2 / float(TAP_COUNT), 1.0), depth / OCCLUSION_DEPTH, 0.0, 1.0);
}
