// Helper functions for the fragment shaders.

// Returns an antialiased step: 1 where `signed_meters` is positive and 0 where it is negative,
// blended over one pixel.
float get_coverage(float signed_meters) {
    return clamp(signed_meters / v_pixel_size + 0.5, 0.0, 1.0);
}

// Returns a triangle wave with period 1, which is 1 at integers and 0 halfway between them.
float triangle_wave(float x) {
    return abs(fract(x) * 2.0 - 1.0);
}

// Approximates cos(2 * pi * turns), because `cos` is much slower in software GL.
float fast_cosine(float turns) {
    float t = triangle_wave(turns);
    return t * t * (6.0 - 4.0 * t) - 1.0;
}

// Returns the brightness multiplier of a brick wall at `wall_position`, in meters.
float get_brick_shade(vec2 wall_position) {
    float row = floor(wall_position.y * 1.6);
    float column = wall_position.x * 0.75 + row * 0.5;
    float mortar = get_coverage(0.02 - min((1.0 - triangle_wave(wall_position.y * 1.6)) * 0.31, (1.0 - triangle_wave(column)) * 0.66));
    return 1.04 - 0.09 * fract(floor(column) * 0.618 + row * 0.37) - 0.13 * mortar;
}

// Returns whether `point` is in the cutaway, where scenery would hide the player: a cone from the
// camera toward the player, above the player's feet. In `point.xyz` the cone's apex is the origin,
// and its base is the unit disc at z = 1. `point.w` is the height above the feet.
bool is_in_cutaway(vec4 point) {
    return point.w > 0.0 && point.z < 1.0 && dot(point.xy, point.xy) < point.z * point.z;
}

// Returns whether `v_world_position` is in the cutaway, for a shader that computes it for each pixel.
bool occludes_player() {
    return is_in_cutaway(get_cutaway_coordinates(v_world_position));
}

vec3 apply_fog(vec3 color) {
    return mix(color, fog.rgb, v_fog);
}
