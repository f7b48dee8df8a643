// Sunlight, shadows and ambient occlusion, for meshes and sculptures.
varying vec2 v_normal_cosines; // x: the cosine of the angle between the normal and the sun; y: the normal's y
varying vec3 v_shadow_coord;
varying vec3 v_occlusion_coord;
uniform highp sampler2DShadow shadow_map;
uniform float shadow_tap_count;
uniform sampler2D occlusion_map;

// Returns 1 in the interior of a map, falling to 0 at its edge.
float get_edge_fade(vec2 texcoord) {
    vec2 center_distance = abs(texcoord - 0.5);
    return clamp(7.0 - 14.0 * max(center_distance.x, center_distance.y), 0.0, 1.0);
}

float sample_sun_visibility() {
    // Percentage-closer filtering: each tap blends four texels, and the taps are 120 degrees apart.
    // A loop skips the unused taps, whereas software GL executes the body of an `if` regardless.
    vec2 tap_offset = vec2(0.8, 0.32) * min(shadow_tap_count - 1.0, 1.0) / vec2(textureSize(shadow_map, 0));
    float sun_visibility = 0.0;
    float completed_taps = 0.0;
    do {
        sun_visibility += textureLod(shadow_map, v_shadow_coord + vec3(tap_offset, 0.0), 0.0);
        tap_offset = mat2(-0.5, 0.866, -0.866, -0.5) * tap_offset;
    } while (++completed_taps < shadow_tap_count);
    return mix(1.0, sun_visibility / completed_taps, get_edge_fade(v_shadow_coord.xy) * sunlight.w);
}

float sample_occlusion(float normal_y) {
    // The channels are described in `blur.frag`.
    vec4 top_surface = texture(occlusion_map, v_occlusion_coord.xy);
    vec3 depth_below = (v_occlusion_coord.z - top_surface.yzw) * OCCLUSION_DEPTH;
    // The map's depths have 8 bits, so a difference within one step counts as none.
    const float DEPTH_STEP = OCCLUSION_DEPTH / 255.0;
    // Occlusion beside a taller object fades with height. Occlusion under an object fades with the
    // distance to it.
    float side_occlusion = top_surface.x * clamp(min(1.0 + (depth_below.x + DEPTH_STEP) * 1.4, 1.0 - (depth_below.x - DEPTH_STEP) * 0.8), 0.0, 1.0);
    float overhead_occlusion = clamp((depth_below.y - DEPTH_STEP) * 0.65, 0.0, 0.75) * clamp(2.6 - depth_below.z * 0.55, 0.0, 1.0) * max(normal_y, 0.0);
    return max(side_occlusion, overhead_occlusion) * get_edge_fade(v_occlusion_coord.xy);
}

// Returns the light on a diffuse surface, from a hemispherical ambient term and the sun. `normal_cosines`
// has the components of `v_normal_cosines`.
vec3 get_diffuse_light(vec2 normal_cosines, float sun_visibility, float occlusion) {
    const vec3 SKY_COLOR = vec3(0.75, 0.78, 0.87);
    const vec3 BOUNCE_COLOR = vec3(0.82, 0.76, 0.78);
    float direct = clamp(normal_cosines.x * 1.7, 0.0, 1.0) * sun_visibility * (1.0 - 0.3 * occlusion);
    vec3 hemisphere_color = 0.5 * (SKY_COLOR + BOUNCE_COLOR) + 0.5 * (SKY_COLOR - BOUNCE_COLOR) * normal_cosines.y;
    return ambient.rgb * hemisphere_color * (1.0 - 0.26 * occlusion) + sunlight.rgb * direct;
}

vec3 get_diffuse_light(vec3 normal, float sun_visibility, float occlusion) {
    return get_diffuse_light(vec2(dot(normal, sun.xyz), normal.y), sun_visibility, occlusion);
}

vec3 apply_lighting(vec3 color) {
    return color * get_diffuse_light(v_normal_cosines, sample_sun_visibility(), sample_occlusion(v_normal_cosines.y));
}
