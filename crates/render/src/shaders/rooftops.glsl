// Quiet Town's lowland: staggered rows of hipped roofs, seen from above, between lamplit lanes.
vec4 get_surface_color() {
    float row = floor(v_uv.y * 0.16);
    float column = v_uv.x * 0.14 + row * 0.37;
    float house_random = fract(floor(column) * 0.618 + row * 0.41);
    // The offset from the middle of the house, and the distance inside its eaves, in meters.
    vec2 offset = (fract(vec2(column, v_uv.y * 0.16)) - 0.5) * vec2(7.1, 6.2);
    vec2 inset = vec2(2.3 + house_random, 2.3) - abs(offset);
    float shade = inset.x < inset.y ? 0.9 - 0.1 * sign(offset.x) : 0.86 + 0.24 * sign(offset.y);
    vec3 roof_color = v_color.rgb * shade * (0.9 + vec3(0.75, 0.25, 0.1) * house_random);
    vec2 lamp_offset = offset - vec2(0.0, 2.7);
    vec3 lane_color = mix(v_color.rgb * 0.62, vec3(1.0, 0.8, 0.4), max(0.9 - 2.0 * dot(lamp_offset, lamp_offset), 0.0));
    return vec4(mix(lane_color, roof_color, get_coverage(min(inset.x, inset.y) * 0.6)), 1.0);
}
