// Selectors and labels, typed as on the command line.

const FLAGS = ["run", "where", "since", "last"];
const OPERATOR = /!=|<=|>=|[=<>]/;
const TIME_OF_DAY = /^\d\d?:\d\d/;

/**
 * Splits at spaces, commas and semicolons, but not inside quotes or around an operator.
 * @param {string} text
 */
function words(text) {
  const word = /(?:"[^"]*"|'[^']*'|\s*(?:!=|<=|>=|[=<>])\s*|[,;](?=[^\s=]*(?:\s|$))(?=\S)|[^\s,;])+/g;
  return (text.match(word) ?? []).map((found) => found.replace(/"([^"]*)"|'([^']*)'/g, "$1$2"));
}

/**
 * `K=V` pairs. Throws if a word is none.
 * @param {string} text
 */
export function labels(text) {
  const pairs = words(text).filter((word) => word !== "--label");
  const stray = pairs.find((pair) => !/^[^=]+=[^=]*$/.test(pair) && !/["']/.test(text));
  const loose = stray ?? pairs.find((pair) => !pair.includes("="));
  if (loose) throw new Error(`"${loose}" is no label. Write KEY=VALUE, and put a value with spaces in quotes.`);
  return pairs;
}

/**
 * The query parameters for a selection. A condition needs no --where, and a name no --run.
 * @param {string} text
 */
export function selection(text) {
  const parameters = new URLSearchParams();
  const rest = words(text);
  for (let word = rest.shift(); word !== undefined; word = rest.shift()) {
    const [, flag, glued] = /^--([a-z-]*)(?:=(.*))?$/.exec(word) ?? [];
    if (flag === undefined) {
      parameters.append(OPERATOR.test(word) ? "where" : "run", word);
    } else if (FLAGS.includes(flag)) {
      const value = glued ?? rest.shift() ?? "";
      const hasTime = flag === "since" && TIME_OF_DAY.test(rest[0] ?? "");
      parameters.append(flag, hasTime ? `${value} ${rest.shift()}` : value);
    } else {
      throw new Error(`${word} selects nothing. There are --run, --where, --since and --last.`);
    }
  }
  return parameters;
}
