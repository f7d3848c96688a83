package liveruntime

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/nats-io/nats.go"
	"github.com/rs/zerolog"

	"github.com/yarnlab/yarnlab/cluster/internal/executor"
	"github.com/yarnlab/yarnlab/cluster/internal/transport"
	"github.com/yarnlab/yarnlab/cluster/live"
	"github.com/yarnlab/yarnlab/messages"
)

// maxLoggedRejections limits the warnings about invalid messages. The stats count all of them.
const maxLoggedRejections = 10

// gateway connects external ApplicationMasters to the run. Each one has a proxy among the actors, so its messages pass
// through the emulated network like those of any other role.
type gateway struct {
	roles         *executor.Executor
	conn          *transport.Conn
	subjectPrefix string
	control       *controlQueue
	log           zerolog.Logger
	codec         *messages.Codec
	proxies       sync.Map // From messages.Addr to *externalAMProxy.
	isSubscribed  bool
	rejectedCount atomic.Int64
}

func newGateway(roles *executor.Executor, c *connection, control *controlQueue, log zerolog.Logger) *gateway {
	return &gateway{
		roles:         roles,
		conn:          c.conn,
		subjectPrefix: string(c.subjects),
		control:       control,
		log:           log,
		codec:         messages.NewCodec(),
	}
}

func (g *gateway) getOrCreateProxy(addr messages.Addr) *externalAMProxy {
	proxy, found := g.proxies.Load(addr)
	if !found {
		proxy, _ = g.proxies.LoadOrStore(addr, newExternalAMProxy(g, addr))
	}
	return proxy.(*externalAMProxy)
}

// subscribeIfNeeded subscribes to the subjects that external ApplicationMasters send to, and then publishes the
// connection information. It does so once, when the plan first has an external application.
func (g *gateway) subscribeIfNeeded(options Options) error {
	if g.isSubscribed || !slices.ContainsFunc(g.roles.Plan().Apps, executor.IsExternal) {
		return nil
	}
	g.isSubscribed = true
	for suffix, handler := range map[string]nats.MsgHandler{
		".apps":       g.handleListRequest,
		".send.json":  g.newEnvelopeHandler(g.codec.DecodeJSON),
		".send.proto": g.newEnvelopeHandler(g.codec.DecodeEnvelope),
	} {
		if _, err := g.conn.Subscribe(g.subjectPrefix+suffix, handler); err != nil {
			return err
		}
	}
	if err := g.conn.Flush(); err != nil {
		return err
	}
	if options.PublishConnectionInfo == nil {
		return nil
	}
	options.NATS.URL = cmp.Or(options.AdvertisedURL, options.NATS.URL)
	return options.PublishConnectionInfo(live.ConnectionInfo{URL: formatURL(options.NATS), Subject: g.subjectPrefix})
}

// formatURL returns the server's URL, with the token as its user if there is one.
func formatURL(options live.ConnectionOptions) string {
	serverURL, err := url.Parse(options.URL)
	if err != nil || options.Token == "" {
		return options.URL
	}
	serverURL.User = url.User(options.Token)
	return serverURL.String()
}

// handleListRequest replies with the listing of the external applications, unless the run has ended.
func (g *gateway) handleListRequest(request *nats.Msg) {
	clock, err := g.control.ReadClock()
	if err != nil {
		return
	}
	current := g.roles.Plan()
	var apps []listedApp
	for i, spec := range current.Apps {
		if executor.IsExternal(spec) {
			apps = append(apps, newListedApp(messages.AMAddr(messages.AppID(i+1)), spec))
		}
	}
	reply, err := json.Marshal(appListing{
		Apps:        apps,
		HeartbeatMs: current.Hadoop.AMHeartbeatInterval,
		Speed:       clock.Speed,
	})
	if err == nil {
		err = request.Respond(reply)
	}
	if err != nil {
		g.log.Warn().Err(err).Msg("cannot list the external applications")
	}
}

// newEnvelopeHandler returns the handler for envelopes in the encoding of decode. If the NATS message is a request, the
// reply is the validation error, or empty if there is none.
func (g *gateway) newEnvelopeHandler(decode func([]byte) (messages.DecodedEnvelope, error)) nats.MsgHandler {
	return func(request *nats.Msg) {
		envelope, err := decode(request.Data)
		if err == nil {
			err = g.injectEnvelope(envelope)
		}
		var reply []byte
		if err != nil {
			reply = []byte(err.Error())
			g.recordRejection(err)
		}
		if request.Reply != "" {
			_ = request.Respond(reply) // The sender retries a request that gets no reply.
		}
	}
}

func (g *gateway) recordRejection(err error) {
	rejectedCount := g.rejectedCount.Add(1)
	if rejectedCount <= maxLoggedRejections {
		g.log.Warn().Err(err).Msg("rejected a message from an external ApplicationMaster")
	}
}

// injectEnvelope validates envelope, and passes it to its sender's proxy.
func (g *gateway) injectEnvelope(envelope messages.DecodedEnvelope) error {
	if !g.roles.Validator().HasAddr(envelope.From) || !g.roles.Layout().IsExternalAM(envelope.From) {
		return fmt.Errorf("sender %s is not an application of kind external", envelope.From)
	}
	if err := g.roles.Validator().ValidateEnvelope(envelope); err != nil {
		return err
	}
	if err := g.getOrCreateProxy(envelope.From).validateContainerTokens(envelope); err != nil {
		messageType := messages.FormatMessageType(envelope.Body)
		return fmt.Errorf("%s from %s to %s: %w", messageType, envelope.From, envelope.To, err)
	}
	g.roles.InjectMessage(envelope.From, 0, envelope)
	return nil
}

// fitsMaxPayload reports whether envelope is one NATS message in JSON, which is the larger encoding.
func (g *gateway) fitsMaxPayload(envelope messages.DecodedEnvelope) bool {
	jsonData, _ := g.codec.EncodeJSON(envelope) // publishEnvelope reports the error.
	return int64(len(jsonData)) <= g.conn.MaxPayload()
}

// publishInParts publishes data to subject. If it exceeds the server's max_payload, the parts go to
// subject.part.NUMBER.COUNT instead, numbered from 1.
func (g *gateway) publishInParts(subject string, data []byte) error {
	parts := slices.Collect(slices.Chunk(data, max(int(g.conn.MaxPayload()), 1)))
	if len(parts) == 1 {
		return g.conn.Publish(subject, data)
	}
	for i, part := range parts {
		if err := g.conn.Publish(fmt.Sprintf("%s.part.%d.%d", subject, i+1, len(parts)), part); err != nil {
			return err
		}
	}
	return nil
}

// publishEnvelope publishes a message for an external ApplicationMaster in both encodings.
func (g *gateway) publishEnvelope(envelope messages.DecodedEnvelope) {
	subject := g.subjectPrefix + "." + envelope.To.String()
	jsonData, encodeErr := g.codec.EncodeJSON(envelope)
	protoErr := g.publishInParts(subject+".proto", g.codec.AppendEnvelope(nil, envelope))
	jsonErr := g.publishInParts(subject+".json", jsonData)
	if err := errors.Join(encodeErr, protoErr, jsonErr); err != nil {
		g.log.Warn().Err(err).Msgf("cannot publish %s to %s", messages.FormatMessageType(envelope.Body), envelope.To)
	}
}
