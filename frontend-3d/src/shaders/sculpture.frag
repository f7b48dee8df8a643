// Sphere-traces one pixel of a sculpture, and shades it with a metallic-roughness model.
flat in vec2 v_march_range;
uniform sampler3D material_index;
uniform sampler3D color_atlas;
uniform sampler3D metallic_roughness_atlas;
uniform vec3 material_slot_size; // in texture coordinates
uniform sampler3D low_resolution_distances;
uniform vec3 low_resolution_offset; // from a voxel position to its texture coordinates, in voxels
uniform mat4 world_to_shadow;
uniform mat4 world_to_occlusion;
uniform float shadow_texel_size;
out vec4 out_color;

// Returns the procedural environment color in `direction`: sky, a bright horizon, and ground.
// `roughness` blurs the transitions.
vec3 sample_environment(vec3 direction, float roughness) {
    float blur = 0.03 + roughness * roughness;
    vec3 sky_color = mix(mix(fog.rgb, vec3(1.0), 0.6), zenith.rgb * 0.9, smoothstep(0.05, 0.75 + blur, direction.y));
    vec3 ground_color = mix(turf.rgb, vec3(0.45), 0.6) * mix(0.55, 1.15, smoothstep(0.0, 0.9, -direction.y));
    return mix(ground_color, sky_color, smoothstep(-blur, blur, direction.y + 0.12)) * ambient.rgb;
}

// Returns the GGX specular lobe with Kelemen's visibility term, multiplied by the cosine of the
// sun's angle.
float get_specular(vec3 normal, vec3 view_direction, float roughness) {
    vec3 half_vector = normalize(sun.xyz + view_direction);
    // The minimum models the sun's angular size, so that a mirror still shows a highlight.
    float alpha = max(roughness * roughness, 0.035);
    float n_dot_h = dot(normal, half_vector);
    float lobe = alpha / (n_dot_h * n_dot_h * (alpha * alpha - 1.0) + 1.0);
    float l_dot_h = max(dot(sun.xyz, half_vector), 0.3);
    return lobe * lobe / (4.0 * l_dot_h * l_dot_h) * max(dot(normal, sun.xyz), 0.0);
}

// Returns how enclosed a surface point is, from 0 to 1. It samples the distance field a few voxels
// along `normal`. A distance below that offset means that another surface is nearby.
float get_cavity(vec3 voxel_position, vec3 normal) {
    // Further out, texture filtering would blend in distances that the narrow band has clamped.
    const float PROBE_VOXELS = 3.0;
    vec3 probe = voxel_position + mat3(world_to_voxel) * normal * PROBE_VOXELS * max_component(voxel_size);
    float probe_distance = textureLod(low_resolution_distances, (probe + low_resolution_offset) / 256.0, 0.0).x * 8.0 - 4.0;
    float distance_to_bounds = max_component((abs(probe - 127.5) - 128.0) * voxel_size) / max_component(voxel_size);
    // The factor 0.92 keeps filtering error from darkening flat surfaces.
    return clamp(1.0 - max(probe_distance, distance_to_bounds) / (0.92 * PROBE_VOXELS), 0.0, 1.0);
}

void main() {
    Ray ray = get_pixel_ray(gl_FragCoord.xy);
    float t = v_march_range.x;
    Block block;
    // A hit that would hide the player is cut away (see `is_in_cutaway`). In that case, march again
    // from about 3 m in front of the player.
    for (int attempt = 0; attempt < 2; attempt++) {
        if (!march_ray(ray, t, v_march_range.y, block)) discard;
        v_world_position = ray.world_origin + ray.world_direction * t;
        if (!occludes_player()) break;
        if (attempt == 1) discard;
        t = max(t, distance(ray.world_origin, cutaway.xyz + vec3(0.0, 1.4, 0.0)) - 2.8);
    }
    vec3 voxel_position = ray.voxel_origin + ray.voxel_direction * t;
    // The last step may have crossed into another block.
    Block hit_block = find_block(voxel_position);
    if (hit_block.clearance < 0.5) block = hit_block;
    vec3 offset = get_block_offset(block, voxel_position);
    float surface_distance = sample_block(block, offset);
    // A ray that starts inside the model hits at once. It is discarded if it is over 1.5 voxels deep.
    if (surface_distance < -1.5 / 4.0) discard;
    vec3 gradient = vec3(sample_block(block, offset + vec3(1.0, 0.0, 0.0)), sample_block(block, offset + vec3(0.0, 1.0, 0.0)), sample_block(block, offset + vec3(0.0, 0.0, 1.0))) - surface_distance;
    vec3 normal = gradient * mat3(world_to_voxel);
    normal = dot(normal, normal) > 1e-12 ? normalize(normal) : -ray.world_direction;

    set_varyings(v_world_position, vec4(0.0), vec4(0.0), 0.0);
    v_shadow_coord = (world_to_shadow * vec4(v_world_position + normal * (0.045 + 1.5 * shadow_texel_size), 1.0)).xyz * 0.5 + 0.5;
    v_occlusion_coord = (world_to_occlusion * vec4(v_world_position + normal * vec3(0.24, 0.0, 0.24), 1.0)).xyz * 0.5 + 0.5;
    vec3 material_slot = texelFetch(material_index, ivec3(block.origin * 0.125), 0).xyz * 255.0;
    vec3 color = textureLod(color_atlas, (material_slot + (offset + 0.5) / 9.0) * material_slot_size, 0.0).rgb;
    vec2 metallic_roughness = textureLod(metallic_roughness_atlas, (material_slot + (offset + 1.0) / 10.0) * material_slot_size, 0.0).xy;
    float cavity = get_cavity(voxel_position, normal);
    // The top-down occlusion map is inaccurate on steep, curved faces, so it applies only to upward
    // faces. `cavity`, from the distance field, applies everywhere.
    float occlusion = min(sample_occlusion(normal.y) * smoothstep(0.4, 0.9, normal.y) + 1.6 * cavity, 1.5);
    float sun_visibility = sample_sun_visibility();

    float gloss = 1.0 - metallic_roughness.y;
    float one_minus_cosine = 1.0 - clamp(dot(normal, -ray.world_direction), 0.0, 1.0);
    vec3 base_reflectance = mix(vec3(0.04 + 0.08 * gloss * gloss), color, metallic_roughness.x);
    // Schlick's Fresnel approximation, attenuated by roughness.
    vec3 fresnel = base_reflectance + (max(vec3(gloss), base_reflectance) - base_reflectance) * one_minus_cosine * one_minus_cosine * one_minus_cosine * one_minus_cosine * one_minus_cosine;
    vec3 reflection = sample_environment(reflect(ray.world_direction, normal), metallic_roughness.y) * (1.0 - 0.35 * occlusion);
    vec3 specular = min(sunlight.rgb * 3.0 * sun_visibility * get_specular(normal, -ray.world_direction, metallic_roughness.y) * base_reflectance, 0.9);
    vec3 diffuse = color * get_diffuse_light(normal, sun_visibility, occlusion);
    // Metals keep 30% of the diffuse term, or their shape would be hard to see against the sky.
    vec3 weighted_diffuse = diffuse * mix(1.0 - fresnel, vec3(0.3), metallic_roughness.x);
    out_color = vec4(apply_fog(weighted_diffuse + fresnel * reflection * (1.0 - 0.15 * metallic_roughness.x) + specular), 1.0);
    // The depth is that of a point 1 cm below the surface, so that a coplanar face of a platform or
    // of the ground, such as the floor of a tunnel, is drawn in front instead of z-fighting.
    gl_FragDepth = get_window_depth(v_world_position + ray.world_direction * 0.01 / max(1.0 - one_minus_cosine, 0.1));
}
