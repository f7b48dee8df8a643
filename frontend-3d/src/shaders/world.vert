// The vertex shader of every mesh layer. `normal.w` is the pattern id.
in vec4 normal;
in uvec4 color;
in vec4 uv;
uniform mat4 view_projection;
uniform mat4 world_to_shadow;
uniform mat4 world_to_occlusion;
uniform float shadow_texel_size;
out vec2 v_normal_cosines;
out vec3 v_shadow_coord;
out vec3 v_occlusion_coord;

void main() {
    vec3 world_position = get_world_position();
    set_varyings(world_position, vec4(color) / 255.0, uv, normal.w);
    vec3 world_normal = get_world_normal(normal.xyz);
    v_normal_cosines = vec2(dot(world_normal, sun.xyz), world_normal.y);
    // Normal offset: sampling slightly off the surface prevents self-shadowing.
    v_shadow_coord = (world_to_shadow * vec4(world_position + world_normal * 2.0 * shadow_texel_size, 1.0)).xyz * 0.5 + 0.5;
    v_occlusion_coord = (world_to_occlusion * vec4(world_position + world_normal * vec3(0.24, 0.0, 0.24), 1.0)).xyz * 0.5 + 0.5;
    gl_Position = view_projection * vec4(world_position, 1.0);
}
