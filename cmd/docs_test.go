package cmd

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/yarnlab/yarnlab/internal/testutil"
)

var (
	codeBlockPattern    = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$") // Captures the language and the content.
	commandPattern      = regexp.MustCompile(`(?:^|& )(?:yarnlab|go run \./cmd/yarnlab) (.*)`)
	relativeLinkPattern = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`) // Captures the path and the anchor.
	headingPattern      = regexp.MustCompile(`(?m)^#+ (.*)$`)
	punctuationPattern  = regexp.MustCompile(`[^\pL\pN _-]`)
)

// runPageSubtests runs testPage as a parallel subtest for the README and for each page in docs.
func runPageSubtests(t *testing.T, testPage func(t *testing.T, path, markdown string)) {
	moduleRoot := testutil.FindModuleRoot(t)
	paths := testutil.GlobFiles(t, filepath.Join(moduleRoot, "docs", "*.md"))
	paths = append(paths, testutil.GlobFiles(t, filepath.Join(moduleRoot, "docs", "reference", "*.md"))...)
	for _, path := range append(paths, filepath.Join(moduleRoot, "README.md")) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			testPage(t, path, readPage(path))
		})
	}
}

func readPage(path string) string {
	return strings.ReplaceAll(string(testutil.Must(os.ReadFile(path))), "\r\n", "\n")
}

func TestDocsLinksResolve(t *testing.T) {
	readme := readPage(filepath.Join(testutil.FindModuleRoot(t), "README.md"))
	runPageSubtests(t, func(t *testing.T, path, markdown string) {
		if name := filepath.Base(path); name != "README.md" && !strings.Contains(readme, "/"+name+")") {
			t.Errorf("README.md has no link to docs/%s", name)
		}
		prose := codeBlockPattern.ReplaceAllString(markdown, "")
		for _, match := range relativeLinkPattern.FindAllStringSubmatch(prose, -1) {
			targetPath := path
			if match[1] != "" {
				targetPath = filepath.Join(filepath.Dir(path), match[1])
			}
			anchor := match[2]
			if _, err := os.Stat(targetPath); err != nil {
				t.Error(err)
			} else if anchor != "" && !slices.Contains(listAnchors(readPage(targetPath)), anchor) {
				t.Errorf("%s has no heading with the anchor #%s", targetPath, anchor)
			}
		}
	})
}

// listAnchors returns the anchor that GitHub generates for each heading.
func listAnchors(markdown string) []string {
	var anchors []string
	for _, match := range headingPattern.FindAllStringSubmatch(markdown, -1) {
		words := punctuationPattern.ReplaceAllString(strings.ToLower(match[1]), "")
		anchors = append(anchors, strings.ReplaceAll(words, " ", "-"))
	}
	return anchors
}

func TestDocsListEverySubcommand(t *testing.T) {
	markdown := readPage(filepath.Join(testutil.FindModuleRoot(t), "docs", "commands.md"))
	for _, subcommand := range newRootCommand(Extensions{}).Commands() {
		if !subcommand.Hidden && !strings.Contains(markdown, "\n| `"+subcommand.Name()) {
			t.Errorf("docs/commands.md has no table row for %s", subcommand.Name())
		}
	}
}

// documentedCommand is a yarnlab command in a code block.
type documentedCommand struct {
	arguments     string   // The command line after the program name.
	expectedLines []string // The output that the page shows for it.
}

// extractCommands returns the commands in the sh, console and unlabelled code blocks of markdown. In a console block,
// a command follows a "$ " prompt, the other lines are its output, and "..." stands for omitted lines.
func extractCommands(markdown string) []documentedCommand {
	var commands []documentedCommand
	for _, block := range codeBlockPattern.FindAllStringSubmatch(markdown, -1) {
		language := block[1]
		isConsole := language == "console"
		if !isConsole && language != "sh" && language != "" {
			continue
		}
		for line := range strings.SplitSeq(strings.ReplaceAll(block[2], "\\\n", ""), "\n") {
			line, hasPrompt := strings.CutPrefix(line, "$ ")
			if match := commandPattern.FindStringSubmatch(line); match != nil && hasPrompt == isConsole {
				commands = append(commands, documentedCommand{arguments: match[1]})
			} else if isConsole && !hasPrompt && line != "..." && len(commands) > 0 {
				lastCommand := &commands[len(commands)-1]
				lastCommand.expectedLines = append(lastCommand.expectedLines, line)
			}
		}
	}
	return commands
}

// TestDocsCommands parses every documented command. It also runs each one whose inputs are the examples or the output
// of earlier commands on the same page.
func TestDocsCommands(t *testing.T) {
	runPageSubtests(t, func(t *testing.T, path, markdown string) {
		workingDirectory := t.TempDir()
		source := filepath.Join(testutil.FindModuleRoot(t), "examples")
		destination := filepath.Join(workingDirectory, "examples")
		if filepath.Base(path) == "getting-started.md" { // It runs in a copy of examples/operator.
			source = filepath.Join(source, "operator")
			destination = workingDirectory
		}
		if err := os.CopyFS(destination, os.DirFS(source)); err != nil {
			t.Fatal(err)
		}
		for _, command := range extractCommands(markdown) {
			checkDocumentedCommand(t, command, workingDirectory)
		}
	})
}

func checkDocumentedCommand(t *testing.T, command documentedCommand, workingDirectory string) {
	args, subcommand, err := parseCommandLine(command.arguments)
	if err != nil {
		t.Fatalf("yarnlab %s: %v", command.arguments, err)
	}
	if !isSelfContained(subcommand, workingDirectory) {
		if strings.TrimSpace(strings.Join(command.expectedLines, "")) != "" {
			t.Errorf("yarnlab %s: the page shows output, but the test cannot run this command", command.arguments)
		}
		return
	}
	process := exec.CommandContext(t.Context(), "yarnlab", args...)
	process.Dir = workingDirectory
	output, err := process.CombinedOutput()
	// The expectations of an example hold only without overrides, so a command with --set may fail them.
	isAllowedFailure := process.ProcessState.ExitCode() == exitCheckFailed && subcommand.Flags().Changed("set")
	if err != nil && !isAllowedFailure {
		t.Fatalf("yarnlab %s: %v\n%s", command.arguments, err, output)
	}
	actualLines := strings.Split(string(output), "\n")
	for _, expectedLine := range command.expectedLines {
		if !slices.Contains(actualLines, expectedLine) {
			t.Fatalf("yarnlab %s: expected the line\n%s\nin the output\n%s", command.arguments, expectedLine, output)
		}
	}
}

// parseCommandLine validates the subcommand, flags and arguments in line, up to the first pipe, redirection or &.
func parseCommandLine(line string) (args []string, subcommand *cobra.Command, err error) {
	args, err = splitShellWords(line)
	if err != nil {
		return nil, nil, err
	}
	isOperator := func(word string) bool { return strings.Trim(word, "|&<>") == "" }
	if operatorIndex := slices.IndexFunc(args, isOperator); operatorIndex >= 0 {
		args = args[:operatorIndex]
	}
	subcommand, subcommandArgs, err := newRootCommand(Extensions{}).Find(args)
	if err != nil {
		return nil, nil, err
	}
	if err := subcommand.ParseFlags(subcommandArgs); err != nil {
		return nil, nil, err
	}
	return args, subcommand, subcommand.ValidateArgs(subcommand.Flags().Args())
}

// splitShellWords splits line into words as a POSIX shell does, without any expansion. It supports single quotes,
// double quotes and a trailing comment, and rejects a backslash escape.
func splitShellWords(line string) ([]string, error) {
	var words []string
	var openQuote rune // Zero outside quotes.
	isInWord := false
	for _, char := range line {
		isQuoted := openQuote != 0
		if !isQuoted && unicode.IsSpace(char) {
			isInWord = false
			continue
		}
		if !isInWord {
			if char == '#' {
				break
			}
			words = append(words, "")
			isInWord = true
		}
		switch {
		case char == '\\' && openQuote != '\'':
			return nil, errors.New("backslash escapes are not supported; use single quotes")
		case isQuoted && char == openQuote:
			openQuote = 0
		case !isQuoted && (char == '\'' || char == '"'):
			openQuote = char
		default:
			words[len(words)-1] += string(char)
		}
	}
	if openQuote != 0 {
		return nil, fmt.Errorf("missing closing %c", openQuote)
	}
	return words, nil
}

func TestSplitShellWords(t *testing.T) {
	expected := []string{"tune", "--minimize", `queues["a b"]`, "k=it's", "a#b"}
	actual, err := splitShellWords(`tune  --minimize 'queues["a b"]' k="it's" a#b # the user's comment`)
	if err != nil || !slices.Equal(actual, expected) {
		t.Errorf("words %q, error %v; expected %q", actual, err, expected)
	}
	for _, line := range []string{`sim 'a`, `sim a\ b`} {
		if _, err := splitShellWords(line); err == nil {
			t.Errorf("%s: expected an error", line)
		}
	}
}

// isSelfContained reports whether the input of subcommand is in workingDirectory, and whether it runs without a NATS
// server, a port, Java or wall-clock pacing.
func isSelfContained(subcommand *cobra.Command, workingDirectory string) bool {
	if subcommand.Name() == "init" {
		return true
	}
	flags := subcommand.Flags()
	needsExternalResource := slices.ContainsFunc([]string{"nats", "listen", "speed", "hadoop"}, flags.Changed)
	if subcommand.Name() == "verify" || subcommand.Name() == "serve" || flags.NArg() == 0 || needsExternalResource {
		return false
	}
	input := flags.Arg(0)
	_, err := os.Stat(filepath.Join(workingDirectory, input))
	return filepath.IsLocal(input) && (err == nil || strings.HasPrefix(input, "examples/"))
}
