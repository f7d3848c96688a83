// Package report renders a run as a self-contained HTML page, for both the stored report and the live dashboard, and
// exports its applications and queue samples as CSV or Parquet tables. Of this module, it may import only messages,
// timeline, explain and the packages under internal/results.
package report

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html/template"
	"io"

	"github.com/yarnlab/yarnlab/cluster/live"
	"github.com/yarnlab/yarnlab/cmd/internal/ui/timeline"
)

//go:embed page/*.js page/page.css page/page.html
var assets embed.FS

// scriptModules lists the page's JavaScript modules in dependency order. bundleScripts puts them into one scope, so
// their top-level names must be unique.
var scriptModules = []string{
	"dom", "format", "chart", "list", "overview", "queues", "apps", "waits", "work", "nodes", "faults", "sequence",
	"accuracy", "live", "load", "main",
}

// PageData is the input of the page's script. page/data.d.ts declares the same types.
type PageData struct {
	*timeline.View
	Explanations *explanationList `json:"explanations,omitempty"` // Nil in a live run.
	Live         *LiveState       `json:"live,omitempty"`         // Nil in a stored report.
}

// LiveState is the state of a live run that the page's controls display.
type LiveState struct {
	Speed    string   `json:"speed"`
	IsPaused bool     `json:"paused"`
	HasEnded bool     `json:"over"`
	Topics   []string `json:"topics"`
	// Load is nil unless the run is in progress.
	Load *live.Load `json:"load,omitempty"`
}

// RenderPage writes the complete HTML page for data. Its Content Security Policy allows only the embedded script and
// style, and no requests except those of a live page to its own origin.
func RenderPage(w io.Writer, data *PageData) error {
	pageTemplate, err := template.ParseFS(assets, "page/page.html")
	if err != nil {
		return err
	}
	encodedData, err := json.Marshal(data) // Marshal escapes "<", so no string can close the script element.
	if err != nil {
		return err
	}
	script := bundleScripts()
	style := readAsset("page.css")
	isLive := data.Live != nil
	return pageTemplate.Execute(w, map[string]any{
		"Name":                  data.Name,
		"IsLive":                isLive,
		"Data":                  template.JS(encodedData),
		"Script":                template.JS(script),
		"Style":                 template.CSS(style),
		"ContentSecurityPolicy": buildContentSecurityPolicy(script, style, isLive),
	})
}

func buildContentSecurityPolicy(script, style []byte, isLive bool) string {
	connectSource := "'none'"
	if isLive {
		connectSource = "'self'"
	}
	const format = "default-src 'none'; img-src data:; script-src %s; style-src %s; connect-src %s; " +
		"base-uri 'none'; form-action 'none'"
	return fmt.Sprintf(format, computeHashSource(script), computeHashSource(style), connectSource)
}

// computeHashSource returns the Content Security Policy source expression that allows the inline content.
func computeHashSource(content []byte) string {
	digest := sha256.Sum256(content)
	return "'sha256-" + base64.StdEncoding.EncodeToString(digest[:]) + "'"
}

// bundleScripts concatenates scriptModules without their import statements, each of which must be a single line.
func bundleScripts() (script []byte) {
	for _, module := range scriptModules {
		for line := range bytes.Lines(readAsset(module + ".js")) {
			if !bytes.HasPrefix(line, []byte("import ")) {
				script = append(script, line...)
			}
		}
	}
	return script
}

// readAsset returns an embedded file with LF line endings. A checkout may have converted them to CRLF, and a browser
// normalizes them before it verifies the hash.
func readAsset(name string) []byte {
	content, err := assets.ReadFile("page/" + name)
	if err != nil {
		panic(err)
	}
	return bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n"))
}
