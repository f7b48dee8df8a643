// Maps `corner`, from 0 to 1, across a rectangle of the shadow map.
in vec2 corner;
uniform vec4 clip_rectangle; // xy: minimum corner; zw: maximum corner

void main() {
    gl_Position = vec4(mix(clip_rectangle.xy, clip_rectangle.zw, corner), 0.0, 1.0);
}
