//! Shader compilation helpers, and the GLSL that several passes share.

use three_d::Context;
use three_d::core::Program;

/// Maps `corner`, from 0 to 1, across the render target, and outputs it as `v_texcoord`.
pub const FULLSCREEN_VERTEX_SHADER: &str = "
in vec2 corner;
out vec2 v_texcoord;
void main() {
    v_texcoord = corner;
    gl_Position = vec4(v_texcoord * 2.0 - 1.0, 0.0, 1.0);
}";

pub fn compile_program(context: &Context, vertex_source: &str, fragment_source: &str) -> Program {
    Program::from_source(context, vertex_source, fragment_source)
        .unwrap_or_else(|error| panic!("failed to compile or link a shader program: {error}"))
}

/// Prepends the GLSL definitions of `get_world_position` and `get_world_normal` to the vertex
/// shader `source`.
pub fn prepend_transform_functions(is_instanced: bool, source: &str) -> String {
    let define = if is_instanced { "#define INSTANCED" } else { "" };
    format!("{define}\n{}{source}", include_str!("shaders/transform.glsl"))
}
