// Declarations for both shader stages and both frontends. They must be valid GLSL 1.00 and 3.30.
uniform vec4 eye;      // xyz: camera position; w: size of a pixel one meter from the camera
uniform vec4 cutaway;  // see `is_in_cutaway`. xyz: the player's feet; w: height below which nothing is cut away
uniform vec4 cutaway_x, cutaway_y, cutaway_z; // rows of the affine matrix from world space to cutaway space
uniform vec4 fog;      // rgb: fog color; w: distance at which the fog starts
uniform vec4 turf;     // rgb: turf color; w: distance over which the fog thickens
uniform vec4 time;     // x: elapsed seconds; y: phase of the outlines' jitter
uniform vec4 zenith;   // rgb: sky color overhead
uniform vec4 sun;      // xyz: direction toward the sun
uniform vec4 sunlight; // rgb: sun color times intensity; w: shadow strength
uniform vec4 ambient;  // rgb: ambient color times intensity, where 1 is the default
uniform vec4 tint;     // rgb: combined sun and ambient multiplier, for flat shading

varying vec3 v_world_position;
varying vec4 v_cutaway;    // the result of `get_cutaway_coordinates`
varying vec4 v_color;
varying vec4 v_uv;         // xy: first UV channel; zw: second UV channel
varying vec3 v_parameters; // three scalars packed into one varying, named below
#define v_pattern v_parameters.x    // pattern id
#define v_pixel_size v_parameters.y // size of a pixel, in meters
#define v_fog v_parameters.z        // fog blend factor, from 0 to 0.9

// Returns the argument of `is_in_cutaway`. It is affine in `world_position`, so it can be interpolated.
vec4 get_cutaway_coordinates(vec3 world_position) {
    vec4 point = vec4(world_position, 1.0);
    return vec4(dot(cutaway_x, point), dot(cutaway_y, point), dot(cutaway_z, point), world_position.y - cutaway.w);
}
