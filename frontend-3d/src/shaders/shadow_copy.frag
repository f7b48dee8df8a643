// Copies the sculptures' depth from the toroidally addressed shadow cache to the shadow map.
uniform highp sampler2D cached_depths;
uniform vec2 cache_offset; // the cache texel of the shadow map's first texel
uniform vec2 cache_size;
uniform vec2 depth_transform; // the scale and the offset from a cached depth to the map's depth

void main() {
    vec2 texel = gl_FragCoord.xy + cache_offset;
    float depth = texelFetch(cached_depths, ivec2(texel - cache_size * step(cache_size, texel)), 0).x;
    gl_FragDepth = clamp(depth * depth_transform.x + depth_transform.y, 0.0, 1.0);
}
