// The plane far below the track in the Clockwork realm: a grid of rotating gears. The teeth are
// computed from powers of a complex number, which are faster than `atan`.
vec2 square_complex(vec2 z) {
    return vec2(z.x * z.x - z.y * z.y, 2.0 * z.x * z.y);
}

vec4 get_surface_color() {
    // Each cell mirrors its neighbors, so adjacent gears turn in opposite directions.
    vec2 offset = abs(fract(v_uv.xy * 0.025) * 2.0 - 1.0) - 0.5;
    float radius = length(offset) + 0.0001;
    // The 16th power of the direction has 16 times its angle, which gives 16 teeth.
    vec2 tooth_phase = square_complex(square_complex(square_complex(square_complex(offset / radius))));
    float tooth = dot(tooth_phase, vec2(fast_cosine(time.x * 0.24), fast_cosine(time.x * 0.24 - 0.25)));
    float rim = 0.455 + clamp(tooth * 0.12, -0.04, 0.04) - radius;
    // The gear is dark, and has a brass ring around its axle.
    vec3 gear_color = mix(v_color.rgb * vec3(0.84, 0.8, 0.94), vec3(0.95, 0.76, 0.5), get_coverage((0.04 - abs(radius - 0.11)) * 9.0));
    return vec4(mix(v_color.rgb * 1.06, gear_color, get_coverage(rim * 9.0)), 1.0);
}
