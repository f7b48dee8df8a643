// Settings are Jolt's defaults, except for gravity and friction (Teeter's values) and sleeping (disabled).

#include <Jolt/Jolt.h>

#include <Jolt/Core/Factory.h>
#include <Jolt/Core/JobSystemSingleThreaded.h>
#include <Jolt/Core/TempAllocator.h>
#include <Jolt/Physics/Body/BodyCreationSettings.h>
#include <Jolt/Physics/Character/CharacterVirtual.h>
#include <Jolt/Physics/Collision/BroadPhase/BroadPhaseLayerInterfaceTable.h>
#include <Jolt/Physics/Collision/BroadPhase/ObjectVsBroadPhaseLayerFilterTable.h>
#include <Jolt/Physics/Collision/ObjectLayerPairFilterTable.h>
#include <Jolt/Physics/Collision/Shape/BoxShape.h>
#include <Jolt/Physics/Collision/Shape/CapsuleShape.h>
#include <Jolt/Physics/PhysicsSystem.h>
#include <Jolt/RegisterTypes.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <iostream>
#include <vector>

using namespace JPH;

namespace {

constexpr float TIME_STEP = 1.0f / 60.0f;
constexpr float WALK_SPEED = 3.2f;
constexpr ObjectLayer STATIC_LAYER = 0, MOVING_LAYER = 1;
constexpr uint LAYER_COUNT = 2;

// Returns the mean velocity during `tick` of a cosine motion from 0 to `amplitude` and back in `period` ticks.
float compute_velocity(uint32 tick, uint32 period, float amplitude) {
    auto compute_offset = [&](uint32 index) {
        return amplitude * 0.5f * (1.0f - std::cos(2.0f * JPH_PI * float(index % period) / float(period)));
    };
    return (compute_offset(tick + 1) - compute_offset(tick)) / TIME_STEP;
}

Body *create_cuboid(BodyInterface &bodies, EMotionType motion_type, Vec3 position, Vec3 size) {
    const bool is_static = motion_type == EMotionType::Static;
    BodyCreationSettings settings(new BoxShape(0.5f * size), position, Quat::sIdentity(), motion_type,
                                  is_static ? STATIC_LAYER : MOVING_LAYER);
    settings.mFriction = motion_type == EMotionType::Dynamic ? 0.4f : 0.9f;
    settings.mAllowSleeping = false;
    Body *body = bodies.CreateBody(settings);
    bodies.AddBody(body->GetID(), is_static ? EActivation::DontActivate : EActivation::Activate);
    return body;
}

// One line of the scene.
struct Cuboid {
    int kind;
    float x, y, z, length, height, width, rise, degrees;
    uint32 period;
    Body *body;
};

std::vector<Cuboid> read_cuboids() {
    std::vector<Cuboid> cuboids;
    Cuboid next{};
    while (std::cin >> next.kind >> next.x >> next.y >> next.z >> next.length >> next.height >> next.width >> next.rise >>
           next.degrees >> next.period)
        cuboids.push_back(next);
    return cuboids;
}

} // namespace

// Simulates the scene on standard input, prints the results, and returns the process exit status.
extern "C" uint8 run_scene() {
    uint32 segment_count = 0, segment_ticks = 0;
    std::cin >> segment_count >> segment_ticks;
    std::vector<Cuboid> cuboids = read_cuboids(), platforms, boxes;
    RegisterDefaultAllocator();
    Factory::sInstance = new Factory;
    RegisterTypes();

    BroadPhaseLayerInterfaceTable broad_phase_layers(LAYER_COUNT, LAYER_COUNT);
    ObjectLayerPairFilterTable pair_filter(LAYER_COUNT);
    for (ObjectLayer layer : {STATIC_LAYER, MOVING_LAYER}) {
        broad_phase_layers.MapObjectToBroadPhaseLayer(layer, BroadPhaseLayer(uint8(layer)));
        pair_filter.EnableCollision(layer, MOVING_LAYER);
    }
    ObjectVsBroadPhaseLayerFilterTable broad_phase_filter(broad_phase_layers, LAYER_COUNT, pair_filter, LAYER_COUNT);
    TempAllocatorImpl allocator(32 << 20);
    JobSystemSingleThreaded job_system(cMaxPhysicsJobs);
    PhysicsSystem system;
    // The limit on bodies, body pairs and contact constraints.
    const uint capacity = cuboids.size() > 100 ? 4096 : 256;
    system.Init(capacity, 0, capacity, capacity, broad_phase_layers, broad_phase_filter, pair_filter);
    const Vec3 gravity(0, -20, 0);
    system.SetGravity(gravity);

    BodyInterface &bodies = system.GetBodyInterfaceNoLock();
    constexpr EMotionType MOTION_TYPES[] = {EMotionType::Static, EMotionType::Kinematic, EMotionType::Dynamic};
    for (Cuboid &cuboid : cuboids) {
        cuboid.body = create_cuboid(bodies, MOTION_TYPES[cuboid.kind], Vec3(cuboid.x, cuboid.y, cuboid.z),
                                    Vec3(cuboid.length, cuboid.height, cuboid.width));
        if (!cuboid.body->IsStatic())
            (cuboid.body->IsKinematic() ? platforms : boxes).push_back(cuboid);
    }
    system.OptimizeBroadPhase();

    // The capsule is 1.25 m tall with a radius of 0.3 m. The character's origin is at its feet.
    CharacterVirtualSettings character_settings;
    character_settings.mShape = new CapsuleShape(0.325f, 0.3f);
    character_settings.mShapeOffset = Vec3(0, 0.625f, 0);
    CharacterVirtual character(&character_settings, Vec3(2, 0, 0), Quat::sIdentity(), &system);

    using Clock = std::chrono::steady_clock;
    Clock::time_point start_time = Clock::now();
    for (uint32 tick = 0; tick < segment_count * segment_ticks; ++tick) {
        const float vertical_speed = character.IsSupported() ? 0.0f : character.GetLinearVelocity().GetY();
        character.SetLinearVelocity(Vec3(tick % 600 < 300 ? WALK_SPEED : -WALK_SPEED, vertical_speed, 0) + gravity * TIME_STEP);
        character.Update(TIME_STEP, gravity, system.GetDefaultBroadPhaseLayerFilter(MOVING_LAYER),
                         system.GetDefaultLayerFilter(MOVING_LAYER), {}, {}, allocator);
        for (const Cuboid &platform : platforms) {
            if (platform.rise == 0)
                platform.body->SetAngularVelocity(
                    Vec3(0, 0, compute_velocity(tick, platform.period, DegreesToRadians(platform.degrees))));
            else
                platform.body->SetLinearVelocity(Vec3(0, compute_velocity(tick, platform.period, platform.rise), 0));
        }
        const EPhysicsUpdateError error = system.Update(TIME_STEP, 1, &allocator, &job_system);
        if (error != EPhysicsUpdateError::None) {
            std::fprintf(stderr, "PhysicsSystem::Update returned error %u on tick %u\n", uint(error), tick);
            return 1;
        }
        if ((tick + 1) % segment_ticks == 0) {
            std::printf("%g ", std::chrono::duration<double>(Clock::now() - start_time).count());
            start_time = Clock::now();
        }
    }

    uint awake_count = 0;
    float max_drift = 0;
    for (const Cuboid &box : boxes) {
        const Vec3 position = box.body->GetPosition();
        awake_count += box.body->IsActive();
        max_drift = std::max(max_drift, std::hypot(position.GetX() - box.x, position.GetZ() - box.z));
    }
    std::printf("%u %g\n", awake_count, max_drift);
    return 0;
}
