package gateway

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/yarnlab/yarnlab/cluster/internal/hadooprpc"
	pb "github.com/yarnlab/yarnlab/cluster/internal/hadooprpc/hadooppb"
	"github.com/yarnlab/yarnlab/internal/config/source"
)

// generatedMarker identifies the files that may be overwritten.
const generatedMarker = "Written by yarnlab serve, which replaces this file at its next start."

const log4jProperties = "# " + generatedMarker + `
log4j.rootLogger=INFO,console
log4j.appender.console=org.apache.log4j.ConsoleAppender
log4j.appender.console.target=System.err
log4j.appender.console.layout=org.apache.log4j.PatternLayout
log4j.appender.console.layout.ConversionPattern=%d{HH:mm:ss.SSS} %p %c{1}: %m%n
`

type property struct {
	Name  string `xml:"name"`
	Value string `xml:"value"`
	// Final keeps a job's own configuration, which may have Hadoop's default, from overriding the value in a container.
	Final bool `xml:"final,omitempty"`
}

func formatSiteFile(properties []property) []byte {
	document := struct {
		XMLName    xml.Name   `xml:"configuration"`
		Comment    string     `xml:",comment"`
		Properties []property `xml:"property"`
	}{Comment: " " + generatedMarker + " ", Properties: properties}
	content, _ := xml.MarshalIndent(document, "", "  ") // It cannot fail for strings.
	return append(content, '\n')
}

// ConfigurationDirectory returns the HADOOP_CONF_DIR of containers. It exists until [Gateway.Close].
func (g *Gateway) ConfigurationDirectory() string { return filepath.Join(g.workDirectory, "conf") }

// WriteClientConfiguration writes a HADOOP_CONF_DIR for this run. If directory has one of its files from another
// source, it writes nothing.
func (g *Gateway) WriteClientConfiguration(directory string) error {
	files, err := g.buildConfigurationFiles()
	if err != nil {
		return err
	}
	names := slices.Sorted(maps.Keys(files))
	for _, name := range names {
		path := filepath.Join(directory, name)
		content, err := os.ReadFile(path)
		if err == nil && !bytes.Contains(content, []byte(generatedMarker)) {
			return fmt.Errorf("%s exists, and yarnlab did not write it; choose another directory (--client-conf)", path)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	if err := os.MkdirAll(directory, 0o755); err != nil {
		return err
	}
	for _, name := range names {
		path := filepath.Join(directory, name)
		_ = os.Remove(path) // If the file remains, creating it fails.
		if err := source.WriteNewFile(path, files[name], 0o644); err != nil {
			return err
		}
	}
	return nil
}

func (g *Gateway) buildConfigurationFiles() (map[string][]byte, error) {
	core := []property{
		{Name: "fs.defaultFS", Value: "file:///"},
		{Name: "hadoop.tmp.dir", Value: filepath.Join(g.workDirectory, "tmp")},
	}
	yarn := []property{
		{Name: "yarn.resourcemanager.hostname", Value: loopbackHost},
		{Name: "yarn.resourcemanager.address", Value: g.Address()},
		{Name: "yarn.resourcemanager.scheduler.address", Value: g.Address(), Final: true},
		{Name: "yarn.resourcemanager.admin.address", Value: g.Address()},
		{Name: "yarn.resourcemanager.connect.retry-interval.ms", Value: "1000"},
		{Name: "yarn.resourcemanager.connect.max-wait.ms", Value: "30000"},
		{Name: "yarn.resourcemanager.am.max-attempts", Value: fmt.Sprint(g.config.Plan.Hadoop.AMMaxAttempts)},
	}
	mapReduce := []property{
		{Name: "mapreduce.framework.name", Value: "yarn"},
		{Name: "mapreduce.jobhistory.address"},
		{Name: "yarn.app.mapreduce.am.staging-dir", Value: filepath.Join(g.workDirectory, "staging")},
	}
	if g.config.WebAddress != "" {
		yarn = append(yarn, property{Name: "yarn.resourcemanager.webapp.address", Value: g.config.WebAddress})
	}
	if types := g.config.Plan.Hadoop.ResourceTypes; len(types) > 0 {
		yarn = append(yarn, property{Name: "yarn.resource-types", Value: strings.Join(types, ",")})
	}
	if len(g.config.ClassPath) > 0 {
		classPath := strings.Join(append([]string{"$HADOOP_CONF_DIR"}, g.config.ClassPath...), ",")
		yarn = append(yarn, property{Name: "yarn.application.classpath", Value: classPath})
		mapReduce = append(mapReduce, property{Name: "mapreduce.application.classpath", Value: classPath})
	}
	if g.config.UseOwnerToken {
		path, err := g.writeOwnerToken()
		if err != nil {
			return nil, err
		}
		core = append(core, property{Name: "hadoop.token.files", Value: path})
	}
	return map[string][]byte{
		"core-site.xml":    formatSiteFile(core),
		"yarn-site.xml":    formatSiteFile(yarn),
		"mapred-site.xml":  formatSiteFile(mapReduce),
		"log4j.properties": []byte(log4jProperties),
	}, nil
}

// writeOwnerToken writes the token into the work directory, which no other user can read.
func (g *Gateway) writeOwnerToken() (path string, err error) {
	token := g.secrets.IssueToken(ownerTokenKind, []byte("owner"), g.Address())
	credentials := hadooprpc.Credentials{Tokens: map[string]*pb.Token{g.Address(): token}}
	path = filepath.Join(g.workDirectory, "owner.token")
	return path, os.WriteFile(path, credentials.EncodeWritable(), 0o600)
}
