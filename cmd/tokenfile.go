package cmd

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/yarnlab/yarnlab/internal/config/source"
)

// createTokenFile writes a random token to a new file at path, readable only by its owner. It does nothing if the file
// exists.
func createTokenFile(path string) error {
	err := source.WriteNewFile(path, []byte(rand.Text()+"\n"), 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	return err
}

// readTokenFile returns the token in the file at path, without a byte order mark or surrounding white space.
func readTokenFile(path string) (string, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	token := strings.Trim(string(content), "\ufeff \t\r\n")
	if token == "" {
		return "", fmt.Errorf("token file %s is empty", path)
	}
	return token, nil
}
