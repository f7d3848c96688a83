// Package live holds the types with which a program configures, controls and measures a live run. The function that
// starts the run is Run in package cluster:
//
//	control := live.NewControl()
//	go func() {
//		// Crash node 1 for 30 emulated seconds.
//		if err := control.Crash(messages.NMAddr(1), 30*messages.Second); err != nil {
//			log.Print(err)
//		}
//	}()
//	result, err := cluster.Run(ctx, scenario, cluster.RunOptions{Speed: 10, Control: control})
//
// The result's ResourceUsage.Live field then holds a [Stats].
//
// The package imports only the core packages. The runtime imports it, never the reverse.
package live
