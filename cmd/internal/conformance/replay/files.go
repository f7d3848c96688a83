package replay

import (
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/yarnlab/yarnlab/internal/config/source"
)

// ReadCases returns the cases in the file at path or, if path is a directory, in every *.txtar and *.txtar.gz file
// under it.
func ReadCases(path string) ([]*Case, error) {
	var cases []*Case
	var files source.FileSet
	root := path
	if _, isDirectory, _ := files.ListDirectory(path); isDirectory {
		root += string(filepath.Separator) // Without the separator, WalkDir does not follow a symbolic link.
	}
	err := filepath.WalkDir(root, func(filePath string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || filePath != path && !hasCaseExtension(filePath) {
			return err
		}
		text, err := files.ReadText(filePath)
		if err != nil {
			return err
		}
		fileCases, err := ParseCases(filePath, text)
		cases = append(cases, fileCases...)
		return err
	})
	if err == nil && len(cases) == 0 {
		err = source.Errorf(source.Position{File: path}, "the directory contains no *.txtar or *.txtar.gz file")
	}
	return cases, err
}

func hasCaseExtension(path string) bool {
	return strings.HasSuffix(strings.TrimSuffix(path, ".gz"), ".txtar")
}

// AnnotateCases reads cases from input, and writes each to output with the step outputs that runCase returns. If a
// configuration is invalid, the reason is written to log.
func AnnotateCases(input io.Reader, output, log io.Writer, runCase func(*Case) (Result, error)) error {
	cases, err := readCasesFromStream(input)
	if err != nil {
		return err
	}
	for _, testCase := range cases {
		result, runErr := runCase(testCase)
		if result.ConfigError != nil {
			_, _ = fmt.Fprintln(log, "The configuration is invalid:", result.ConfigError)
		}
		if err := result.WriteWithOutput(output); err != nil {
			return err
		}
		if runErr != nil {
			return runErr
		}
	}
	return nil
}

// readCasesFromStream reads input through a [source.FileSet], so that it is decoded and limited in size like a file.
func readCasesFromStream(input io.Reader) ([]*Case, error) {
	const name = "standard input"
	data, err := io.ReadAll(io.LimitReader(input, source.MaxTextBytes+1))
	if err != nil {
		return nil, err
	}
	var files source.FileSet
	files.AddFile(name, data)
	text, err := files.ReadText(name)
	if err != nil {
		return nil, err
	}
	return ParseCases(name, text)
}

// CheckPaths runs [CheckCase] on all cases in paths, which are files or directories. It writes the first difference of
// each case and a count to output, and reports whether all cases agree.
func CheckPaths(paths []string, output io.Writer) (bool, error) {
	var caseCount, agreeingCount int
	for _, path := range paths {
		cases, err := ReadCases(path)
		if err != nil {
			return false, err
		}
		caseCount += len(cases)
		for _, testCase := range cases {
			difference, err := CheckCase(testCase)
			switch {
			case err != nil:
				return false, err
			case difference == nil:
				agreeingCount++
			default:
				_, _ = fmt.Fprintln(output, difference)
			}
		}
	}
	_, err := fmt.Fprintf(output, "%d of %d cases agree\n", agreeingCount, caseCount)
	return agreeingCount == caseCount, err
}
