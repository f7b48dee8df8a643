// Samples a sculpture's volume, and constructs the rays through it. Positions are in voxels unless
// named otherwise, and voxel centers are at integers. Distances and the ray parameter `t` are in
// meters. A volume has 256 voxels, or 32 blocks, on each side. Distances are stored only in the
// narrow band, within 4 voxels of the surface.
uniform sampler3D block_index;
uniform sampler3D distance_atlas;
uniform vec3 distance_texel_size;
uniform mat3 pixel_to_near_plane;
uniform mat3 pixel_to_far_plane;
uniform mat4 world_to_voxel;
uniform mat4 view_projection;
uniform vec2 viewport_size;
uniform vec3 voxel_size;
uniform vec3 occupied_min; // the bounds of the occupied blocks, in voxels
uniform vec3 occupied_max;

struct Ray {
    vec3 world_origin; // in meters
    vec3 world_direction;
    vec3 voxel_origin; // in voxels
    vec3 voxel_direction;
    vec2 pixel_width; // x: at the near plane; y: its growth per meter
};

// A cube of 8 voxels on each side, which occupies one slot of an atlas.
struct Block {
    vec3 origin;
    vec3 slot; // in the distance atlas, if the block contains surface
    // 0 if the block contains surface, 255 if it is inside the model, and otherwise the Chebyshev
    // distance in blocks to the nearest occupied block. It may have a small rounding error.
    float clearance;
};

float min_component(vec3 value) {
    return min(value.x, min(value.y, value.z));
}

float max_component(vec3 value) {
    return max(value.x, max(value.y, value.z));
}

Ray get_pixel_ray(vec2 pixel) {
    vec3 origin = pixel_to_near_plane * vec3(pixel, 1.0);
    vec3 near_to_far = pixel_to_far_plane * vec3(pixel, 1.0) - origin;
    float ray_length = length(near_to_far);
    vec3 direction = mat3(world_to_voxel) * (near_to_far / ray_length);
    float near_pixel_width = length(pixel_to_near_plane[1]);
    return Ray(
        origin, near_to_far / ray_length, (world_to_voxel * vec4(origin, 1.0)).xyz,
        // Every component must be nonzero, because it is used as a divisor.
        direction + 1e-6 * step(abs(direction), vec3(5e-7)),
        vec2(near_pixel_width, (length(pixel_to_far_plane[1]) - near_pixel_width) / ray_length));
}

// Returns the parameters `t` at which `ray` enters and exits a box.
vec2 intersect_box(Ray ray, vec3 box_min, vec3 box_max) {
    vec3 t_at_min = (box_min - ray.voxel_origin) / ray.voxel_direction;
    vec3 t_at_max = (box_max - ray.voxel_origin) / ray.voxel_direction;
    return vec2(max(max_component(min(t_at_min, t_at_max)), 0.0), min_component(max(t_at_min, t_at_max)));
}

Block find_block(vec3 voxel_position) {
    vec3 coordinates = floor(clamp(voxel_position * 0.125, 0.0, 31.0));
    vec4 entry = texelFetch(block_index, ivec3(coordinates), 0) * 255.0;
    return Block(coordinates * 8.0, entry.xyz, entry.w);
}

// Returns the offset from the origin of `block` to its nearest point to `voxel_position`.
vec3 get_block_offset(Block block, vec3 voxel_position) {
    return clamp(voxel_position - block.origin, 0.0, 8.0);
}

// Returns the signed distance to the surface, as a fraction of the narrow band's width. `block` must
// contain surface, and each component of `offset` must be from 0 to 9, because a slot has 10 texels
// on each side.
float sample_block(Block block, vec3 offset) {
    return textureLod(distance_atlas, (block.slot * 10.0 + 0.5 + offset) * distance_texel_size, 0.0).x;
}

float get_window_depth(vec3 world_position) {
    vec4 clip = view_projection * vec4(world_position, 1.0);
    return clip.z / clip.w * 0.5 + 0.5;
}
