// Package hadooppb has the messages of Hadoop's wire protocols, with only the fields that yarnlab uses.
//
// A message has Hadoop's name without the suffix "Proto". A field that Hadoop declares as required is optional here. A
// test compares every number, type and default with the descriptors in Hadoop's jars.
package hadooppb

//go:generate go run github.com/bufbuild/buf/cmd/buf@v1.75.0 generate
