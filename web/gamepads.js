// Adapts the Gamepad API for gilrs, the game's gamepad library.

/**
 * A browser first lists a gamepad when one of its buttons is pressed, and gilrs emits no event for
 * a gamepad's initial state. This reports each new gamepad once with no button
 * pressed, so that gilrs sees that press as a change.
 */
export function reportNewGamepadsAsReleased() {
  // The API exists only in a secure context.
  const getGamepads = navigator.getGamepads?.bind(navigator) ?? (() => []);
  const knownIndices = new Set();
  navigator.getGamepads = () =>
    getGamepads().map((gamepad) => {
      if (!gamepad || knownIndices.has(gamepad.index)) return gamepad;
      const { id, index, connected, mapping, axes, timestamp, vibrationActuator } = gamepad;
      knownIndices.add(index);
      const buttons = gamepad.buttons.map(() => ({ pressed: false, touched: false, value: 0 }));
      return { id, index, connected, mapping, axes, timestamp, vibrationActuator, buttons };
    });
}
