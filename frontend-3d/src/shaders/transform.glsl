// Transforms a vertex's position and normal to world space. If `INSTANCED` is defined, `row_x`,
// `row_y` and `row_z` are the rows of the instance's affine matrix.
in vec3 position;
#ifdef INSTANCED
in vec4 row_x;
in vec4 row_y;
in vec4 row_z;

vec3 get_world_position() {
    return vec4(position, 1.0) * mat3x4(row_x, row_y, row_z);
}

vec3 get_world_normal(vec3 normal) {
    // Dividing by the squared scale gives the inverse transpose of a rotation-and-scale matrix.
    vec3 scale_squared = row_x.xyz * row_x.xyz + row_y.xyz * row_y.xyz + row_z.xyz * row_z.xyz;
    return normalize(vec4(normal / max(scale_squared, 1e-12), 0.0) * mat3x4(row_x, row_y, row_z));
}
#else
vec3 get_world_position() {
    return position;
}

vec3 get_world_normal(vec3 normal) {
    return normal;
}
#endif
