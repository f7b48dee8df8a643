//! The GLSL that samples the shadow and occlusion maps, shared by meshes and sculptures.

/// The area that the top-down ambient occlusion map covers: its width and depth, in meters.
pub const OCCLUSION_EXTENT: [f32; 2] = [32.0, 24.0];

/// Prepends the `OCCLUSION_WIDTH` and `OCCLUSION_DEPTH` definitions to `source`.
pub fn prepend_occlusion_defines(source: &str) -> String {
    format!(
        "#define OCCLUSION_WIDTH {:?}\n#define OCCLUSION_DEPTH {:?}\n{source}",
        OCCLUSION_EXTENT[0], OCCLUSION_EXTENT[1]
    )
}

/// Returns GLSL that defines `apply_lighting`.
pub fn get_lighting_source() -> String {
    prepend_occlusion_defines(include_str!("shaders/lighting.glsl"))
}
