// The query of the page's address: `play` selects a frontend, and `level` and `seed` select the run to start.

const MAX_SEED = 2n ** 64n - 1n;

/**
 * @typedef {"2d" | "3d"} FrontendName
 * @typedef {{ play?: FrontendName, level?: string, seed?: string }} Link
 */

/**
 * Returns the valid parameters of `query`, and a message for each invalid one.
 * @param {string} query
 */
export function parseLink(query) {
  const { play, level, seed } = Object.fromEntries(new URLSearchParams(query));
  /** @type {Link} */
  const link = {};
  const errors = [];
  const frontend = play?.toLowerCase();
  if (frontend === "2d" || frontend === "3d") link.play = frontend;
  else if (play) errors.push(`The link asks to play “${play}”, but the choices are 2d and 3d.`);
  if (level) link.level = level;
  if (/^\d+$/.test(seed) && BigInt(seed) <= MAX_SEED) link.seed = seed;
  else if (seed) errors.push(`The link's seed is “${seed}”, but a seed is an integer from 0 to ${MAX_SEED}.`);
  return { link, errors };
}

/**
 * Returns the relative URL of `link`.
 * @param {Link} link
 */
export function formatLink({ play, level, seed }) {
  const query = new URLSearchParams();
  for (const [name, value] of Object.entries({ play, level, seed })) if (value) query.set(name, value);
  return `?${query}`;
}
