// Writes the varyings that `common.glsl` declares.
void set_varyings(vec3 world_position, vec4 color, vec4 uv, float pattern) {
    float eye_distance = distance(world_position, eye.xyz);
    // Fog uses the horizontal distance. Otherwise the middle of a tall wall would interpolate the
    // denser fog of its distant corners.
    float fog_distance = max(distance(world_position.xz, eye.xz) - fog.w, 0.0);
    v_world_position = world_position;
    v_cutaway = get_cutaway_coordinates(world_position);
    v_color = color;
    v_uv = uv;
    // The pattern id, the pixel size and the fog factor. `eye.w` and `turf.w` scale the last two.
    v_parameters = vec3(pattern, eye_distance * eye.w, min(1.3 * fog_distance / (fog_distance + turf.w), 0.9));
}
