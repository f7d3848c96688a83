package rest

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/scheduler"
)

// scrapeCollector holds the metrics of one scrape. Those that Hadoop also has use the names of its /prom endpoint.
type scrapeCollector struct {
	metrics           []prometheus.Metric
	descriptorsByName map[string]*prometheus.Desc
}

// Describe implements [prometheus.Collector]. It sends no descriptors, which makes the collector unchecked, because
// the set of queues changes during a run.
func (*scrapeCollector) Describe(chan<- *prometheus.Desc) {}

// Collect implements [prometheus.Collector].
func (c *scrapeCollector) Collect(output chan<- prometheus.Metric) {
	for _, metric := range c.metrics {
		output <- metric
	}
}

func (s *Server) servePrometheusMetrics(w http.ResponseWriter, request *http.Request) {
	collector := &scrapeCollector{descriptorsByName: map[string]*prometheus.Desc{}}
	err := s.readCluster(func(view *clusterView) error {
		collector.addClusterMetrics(view)
		return nil
	})
	if err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	}
	registry := prometheus.NewRegistry()
	registry.MustRegister(collector)
	if load, err := s.control.ReadLoad(); err == nil { // After the run there is no load.
		registerLoadMetrics(registry, load)
	}
	promhttp.HandlerFor(registry, promhttp.HandlerOpts{}).ServeHTTP(w, request)
}

// addMetric adds one sample. Unless queuePath is empty, it is the value of the label "queue".
func (c *scrapeCollector) addMetric(
	valueType prometheus.ValueType, name, help string, value float64, queuePath string,
) {
	var labelNames, labelValues []string
	if queuePath != "" {
		labelNames = []string{"queue"}
		labelValues = []string{queuePath}
	}
	descriptor := c.descriptorsByName[name]
	if descriptor == nil {
		descriptor = prometheus.NewDesc(name, help, labelNames, nil)
		c.descriptorsByName[name] = descriptor
	}
	metric, err := prometheus.NewConstMetric(descriptor, valueType, value, labelValues...)
	if err != nil {
		metric = prometheus.NewInvalidMetric(descriptor, err)
	}
	c.metrics = append(c.metrics, metric)
}

func (c *scrapeCollector) addClusterMetrics(view *clusterView) {
	addGauge := func(name, help string, value int64) {
		c.addMetric(prometheus.GaugeValue, "cluster_metrics_"+name, help, float64(value), "")
	}
	clusterResource := view.snapshot.ClusterResource
	addGauge("num_active_n_ms", "Number of active NodeManagers.", int64(len(view.snapshot.Nodes)))
	addGauge("num_lost_n_ms", "Number of lost NodeManagers.", int64(len(view.listLostNodes())))
	addGauge("capability_mb", "Memory of the active nodes.", clusterResource.MemoryMB)
	addGauge("capability_virtual_cores", "Vcores of the active nodes.", clusterResource.VCores)
	c.addMetric(prometheus.GaugeValue, "yarnlab_time_seconds", "Emulated time since the start of the run.",
		messages.ConvertToSeconds(view.now), "")

	totalsByPath := view.computeQueueTotals()
	clusterAvailable := totalsByPath.lookUpQueue(scheduler.RootQueuePath).computeAvailable(clusterResource)
	for _, queue := range view.snapshot.Queues {
		totals := totalsByPath.lookUpQueue(queue.Path)
		available := clusterAvailable
		if queue.Path != scheduler.RootQueuePath {
			available = available.Min(totals.computeAvailable(queue.Max))
		}
		c.addQueueMetrics(queue, totals, available)
	}
}

func (c *scrapeCollector) addQueueMetrics(
	queue scheduler.QueueMetrics, totals *queueTotals, available messages.Resources,
) {
	const prefix = "queue_metrics_"
	addGauge := func(name, help string, value int64) {
		c.addMetric(prometheus.GaugeValue, prefix+name, help, float64(value), queue.Path)
	}
	addCounter := func(name, help string, value int64) {
		c.addMetric(prometheus.CounterValue, prefix+name, help, float64(value), queue.Path)
	}
	addCounter("apps_submitted", "Applications submitted.", totals.submittedAppCount)
	addGauge("apps_pending", "Applications whose ApplicationMaster has not registered.", totals.countPendingApps())
	addGauge("apps_running", "Applications running.", totals.appCountByState[stateRunning])
	addCounter("apps_completed", "Applications finished.", totals.appCountByState[stateFinished])
	addCounter("apps_failed", "Applications failed or rejected.", totals.appCountByState[stateFailed])
	addCounter("apps_killed", "Applications killed.", totals.appCountByState[stateKilled])
	addGauge("allocated_mb", "Allocated memory.", totals.Used.MemoryMB)
	addGauge("allocated_v_cores", "Allocated vcores.", totals.Used.VCores)
	addGauge("allocated_containers", "Allocated containers.", totals.allocatedContainerCount)
	addGauge("available_mb", "Available memory within the queue's maximum.", available.MemoryMB)
	addGauge("available_v_cores", "Available vcores within the queue's maximum.", available.VCores)
	addGauge("pending_mb", "Pending memory.", totals.Pending.MemoryMB)
	addGauge("pending_v_cores", "Pending vcores.", totals.Pending.VCores)
	addGauge("pending_containers", "Pending containers.", totals.pendingContainerCount)
	addGauge("reserved_mb", "Reserved memory.", totals.Reserved.MemoryMB)
	addGauge("reserved_v_cores", "Reserved vcores.", totals.Reserved.VCores)
	addGauge("reserved_containers", "Reserved containers.", totals.reservedContainerCount)
	addGauge("guaranteed_mb", "Guaranteed memory, or the fair share in the Fair Scheduler.", queue.Guarantee.MemoryMB)
	addCounter("aggregate_containers_allocated", "Total containers allocated.", totals.aggregateAllocatedCount)
	addCounter("aggregate_containers_preempted", "Total containers preempted.", totals.aggregatePreemptedCount)
	addCounter("aggregate_memory_mb_preempted", "Total memory of preempted containers.", totals.aggregatePreemptedMB)
}
