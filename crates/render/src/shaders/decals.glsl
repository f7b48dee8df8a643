// Decal surfaces. Pattern ids: 0 is plain color, 1 samples the atlas, and 1.25 samples a
// character's face from the atlas.
uniform sampler2D atlas;

vec4 get_surface_color() {
    vec4 decal = texture2D(atlas, v_uv.xy, -0.6) * step(0.5, v_pattern);
    // Alpha is the weight of the lighting. A face gets 30%, to stay readable in its cap's shadow.
    return vec4(v_color.rgb * (1.0 - decal.a) + decal.rgb, v_pattern > 1.1 ? 0.3 : 1.0);
}
