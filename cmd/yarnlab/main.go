// Command yarnlab emulates a Hadoop YARN cluster on one machine.
package main

import "github.com/yarnlab/yarnlab/cmd"

func main() { cmd.Main(cmd.Extensions{}) }
