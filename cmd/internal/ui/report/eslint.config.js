import js from "@eslint/js";
import globals from "globals";

const htmlInjectionProperties = ["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({
  property,
  message: "Use a text node: names from a scenario must not be parsed as HTML.",
}));

export default [
  js.configs.recommended,
  {
    files: ["page/*.js"],
    languageOptions: { globals: globals.browser },
    rules: {
      eqeqeq: "error",
      "prefer-const": "error",
      "no-shadow": "error",
      "no-restricted-properties": ["error", ...htmlInjectionProperties],
    },
  },
];
