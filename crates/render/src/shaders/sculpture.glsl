// Two-tone cel shading with a specular highlight, for sculpture meshes. `v_uv.xyz` is the normal,
// `v_uv.w` the glossiness, and `v_pattern` the metalness.
vec4 get_surface_color() {
    vec3 color = v_color.rgb;
    vec3 normal = normalize(v_uv.xyz);
    vec3 view_direction = normalize(eye.xyz - v_world_position);
    float metallic = v_pattern;
    float diffuse = smoothstep(0.2, 0.26, dot(normal, sun.xyz));
    float specular = smoothstep(0.972, 0.978, dot(normal, normalize(sun.xyz + view_direction)) - 0.05 * step(0.995, dot(normal, view_direction)));
    float reflection_band = smoothstep(0.0, 0.06, abs(reflect(-view_direction, normal).y + 0.2) - 0.22);
    color *= mix(vec3(0.84, 0.81, 0.9), vec3(1.04), diffuse) * mix(1.0, mix(0.74, 1.08, reflection_band), metallic);
    color = mix(color, vec3(1.0), specular * smoothstep(0.35, 0.8, v_uv.w) * 0.75);
    return vec4(color, 1.0);
}
