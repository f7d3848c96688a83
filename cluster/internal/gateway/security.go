package gateway

import (
	"errors"

	"google.golang.org/protobuf/proto"

	"github.com/yarnlab/yarnlab/cluster/internal/hadooprpc"
	pb "github.com/yarnlab/yarnlab/cluster/internal/hadooprpc/hadooppb"
	"github.com/yarnlab/yarnlab/internal/peercred"
)

// The kinds of token. A client selects a token by its kind and service.
const (
	amrmTokenKind      = "YARN_AM_RM_TOKEN"
	nmTokenKind        = "NMToken"
	containerTokenKind = "ContainerToken"
	// ownerTokenKind is the kind that a client presents to ApplicationClientProtocol.
	ownerTokenKind = "RM_DELEGATION_TOKEN"
)

// checkOwner returns an error unless caller is the OS user who runs the gateway. Every token derives from a call that
// has passed this check, so without peer credentials any token identifies the owner.
func (g *Gateway) checkOwner(caller *hadooprpc.Caller) error {
	if !g.config.UseOwnerToken {
		return peercred.RequireSameUser(caller.ClientAddress, caller.ServerAddress)
	}
	if caller.TokenKind == "" {
		return errors.New("the client has no token; use the configuration that --client-conf writes")
	}
	return nil
}

// requireOwner returns the exception for a caller who may not perform action.
func (g *Gateway) requireOwner(caller *hadooprpc.Caller, action string) error {
	if err := g.checkOwner(caller); err != nil {
		g.mutex.Lock()
		defer g.mutex.Unlock()
		g.warnOnce("refused a client that is not the owner of this cluster: it tried to " + action)
		return hadooprpc.NewException(classAccessControl,
			"only the OS user who started yarnlab serve may %s: %v", action, err)
	}
	return nil
}

func (g *Gateway) issueToken(kind string, identifier proto.Message, service string) *pb.Token {
	encoded, _ := proto.Marshal(identifier) // Without required fields, it cannot fail.
	return g.secrets.IssueToken(kind, encoded, service)
}

func (g *Gateway) issueAMRMToken(app *app, attempt uint32) *pb.Token {
	identifier := &pb.AMRMTokenIdentifier{AppAttemptId: app.hadoopID.encodeAttemptID(attempt)}
	return g.issueToken(amrmTokenKind, identifier, "")
}

// authenticateAttempt returns the attempt for which the caller's token of kind was issued.
func (g *Gateway) authenticateAttempt(caller *hadooprpc.Caller, kind string) (*attempt, error) {
	if caller.TokenKind != kind {
		return nil, hadooprpc.NewException(classAccessControl,
			"SIMPLE authentication is not enabled. Available:[TOKEN]; the call needs a token of kind %s", kind)
	}
	var identifier pb.AMRMTokenIdentifier // An NMTokenIdentifier has the attempt in the same field.
	if err := proto.Unmarshal(caller.TokenIdentifier, &identifier); err != nil {
		return nil, err
	}
	g.mutex.Lock()
	defer g.mutex.Unlock()
	return g.findAttempt(identifier.AppAttemptId)
}
