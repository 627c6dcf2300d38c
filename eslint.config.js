import { readdirSync } from "node:fs";
import next from "eslint-config-next/core-web-vitals";
import { defineConfig, globalIgnores } from "eslint/config";
import typescript from "typescript-eslint";

/** The rooms of lib/, top row first. A room may import from its own row and the rows below. */
const ROWS = [
  ["runtime"],
  ["api"],
  ["billing", "alerts", "support", "batches", "publishing", "booking", "system", "data"],
  ["gateway"],
  ["catalog", "tenants"],
  ["admission"],
  ["ledger", "usage", "audit"],
  ["protocols"],
  ["pricing"],
  ["stores"],
  ["contracts", "client"],
  ["core"],
  ["simulator"],
];
const ROOMS = ROWS.flat();
const unlisted = readdirSync(`${import.meta.dirname}/lib`).find(
  (name) => !name.startsWith(".") && !ROOMS.includes(name),
);
if (unlisted) throw new Error(`Give lib/${unlisted} its row in eslint.config.js and docs/architecture.md.`);

const TESTS = ["e2e/**", "**/*.test.ts"];

/** Lets the files in `folder` import only the `allowed` folders of the project. */
function importsOf(folder, allowed) {
  const patterns = [
    { regex: `^@/(?!(${allowed.join("|")})/)`, message: `${folder} may import only ${allowed.join(", ")}.` },
    {
      regex: `^(\\.\\./)+(lib|app|components|e2e|bin)/`,
      message: "Import from another top-level folder through @/.",
    },
  ];
  if (folder.startsWith("lib/")) {
    patterns.push({
      regex: `^(\\.\\./)+(${ROOMS.filter((room) => !allowed.includes(`lib/${room}`)).join("|") || "$"})/`,
      message: "Imports point down the rooms.",
    });
  }
  return {
    files: [`${folder}/**`],
    ignores: TESTS,
    rules: {
      "no-restricted-imports": ["error", { patterns }],
      // That rule does not see `import()`.
      "no-restricted-syntax": [
        "error",
        ...patterns.map(({ regex, message }) => ({
          selector: `ImportExpression[source.value=/${regex.replaceAll("/", "\\x2f")}/]`,
          message,
        })),
      ],
    },
  };
}

const inLib = (rooms) => rooms.map((room) => `lib/${room}`);

export default defineConfig(
  globalIgnores([
    ".next*/",
    ".sluice*/",
    "dist/",
    "public/",
    "lib/stores/generated/",
    "test-results/",
    "next-env.d.ts",
  ]),
  next,
  typescript.configs.recommended,
  { rules: { "@typescript-eslint/no-unused-vars": ["error", { ignoreRestSiblings: true }] } },
  {
    files: ["**/*.{ts,tsx}"],
    ignores: TESTS,
    rules: { "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true }] },
  },
  // Playwright's fixtures call a function named `use`, which is not React's.
  { files: TESTS, rules: { "react-hooks/rules-of-hooks": "off" } },
  ROWS.flatMap((row, index) => row.map((room) => importsOf(`lib/${room}`, inLib(ROWS.slice(index).flat())))),
  importsOf("components", ["components", ...inLib(["core", "contracts", "client"])]),
  importsOf("app", ["app", "components", ...inLib(ROOMS)]),
);
