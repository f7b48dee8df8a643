// Marches cones and rays through a signed distance volume. `Block.clearance` is 0 if the block
// contains surface, 255 inside the model, and otherwise the distance in blocks to a non-empty one.
//
// Each loop tests its condition last, because software GL runs the whole body of a loop once more
// after a test at the top has failed. These loops are never nested, because Mesa 22's llvmpipe
// computes wrong results for the pixels that have already left the outer loop.

// Cone marching through empty blocks: returns a distance up to which every ray within
// `radius_pixels` of `ray` is unobstructed, or -1 if none of them hits the surface.
float march_cone(Ray ray, float radius_pixels) {
    vec2 cone_radius = ray.pixel_width * radius_pixels;
    float max_distance = distance(ray.voxel_origin * voxel_size, 128.0 * voxel_size) + length(128.0 * voxel_size);
    vec3 margin = (cone_radius.x + cone_radius.y * max_distance) / voxel_size;
    vec2 t_range = intersect_box(ray, occupied_min - margin, occupied_max + margin);
    // The rate at which the cone's boundary moves along each axis, in voxels per meter.
    vec3 speed = abs(ray.voxel_direction) + cone_radius.y / voxel_size;
    float t = t_range.x;
    float step_length;
    int step_count = 0;
    do {
        vec3 voxel_position = clamp(ray.voxel_origin + ray.voxel_direction * t, 0.0, 256.0);
        Block block = find_block(voxel_position);
        float empty_half_width = block.clearance < 254.5 ? block.clearance * 8.0 - 4.0 : 0.0;
        vec3 gap = empty_half_width - abs(voxel_position - block.origin - 4.0) - (cone_radius.x + cone_radius.y * t) / voxel_size;
        step_length = max(min_component(gap / speed), 0.0);
        t += step_length;
    } while (step_length > min_component(voxel_size) && t < t_range.y && ++step_count < 32);
    return t < t_range.y ? t : -1.0;
}

// Sphere tracing: advances `t` to the surface, and returns whether it is hit before `t_max`. If so,
// `block` contains surface, and is at or next to the hit.
bool march_ray(Ray ray, inout float t, float t_max, out Block block) {
    const int MAX_STEP_COUNT = 192;
    vec2 t_range = intersect_box(ray, occupied_min, occupied_max);
    t = max(t, t_range.x);
    t_max = min(t_max, t_range.y);
    float band_width = 4.0 * max_component(voxel_size);
    vec3 t_per_voxel = 1.0 / ray.voxel_direction;
    // The previous sample's distance, and the length of the step taken from it.
    float previous_distance = 0.0;
    float step_length = 0.0;
    int step_count = 0;
    bool is_hit;
    do {
        vec3 voxel_position = ray.voxel_origin + ray.voxel_direction * t;
        block = find_block(voxel_position);
        float free_distance = sample_block(block, get_block_offset(block, voxel_position)) * band_width;
        // The rate at which the distance decreases along the ray. At a grazing angle it is below 1,
        // and the ray must travel further than the sampled distance.
        float approach_rate = step_length > 0.0 ? clamp((previous_distance - free_distance) / step_length, 0.1, 1.0) : 1.0;
        float predicted_distance = free_distance / approach_rate;
        // Stop within half a pixel. At long range a pixel is wider than the narrow band, so the
        // threshold is capped; otherwise every sample would count as a hit.
        is_hit = block.clearance < 0.5 && t < t_max && free_distance < min(0.5 * (ray.pixel_width.x + ray.pixel_width.y * t), 0.4 * band_width);
        if (is_hit) {
            t += clamp(predicted_distance, -step_length, 0.25 * band_width);
        } else if (block.clearance > 254.5) {
            // A block inside the model has no distances. Either the step was too long and is
            // halved, or the ray started inside the model and is abandoned.
            step_length *= 0.5;
            t = step_length > 0.0 ? t - step_length : t_max;
        } else if (block.clearance > 0.5) {
            // Skip to just beyond the cube of blocks that are known to be empty. The first block on
            // each axis also covers the half voxel before its origin.
            vec3 exit_planes = block.origin + 4.0 + sign(ray.voxel_direction) * (block.clearance * 8.0 - 3.98);
            exit_planes -= step(exit_planes, vec3(0.0));
            t = min_component((exit_planes - ray.voxel_origin) * t_per_voxel);
            step_length = 0.0;
        } else {
            previous_distance = free_distance;
            step_length = max(free_distance, min(predicted_distance, 0.4 * band_width));
            t += step_length;
        }
    } while (!is_hit && t < t_max && ++step_count < MAX_STEP_COUNT);
    return is_hit;
}
