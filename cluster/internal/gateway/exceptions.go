package gateway

import "github.com/yarnlab/yarnlab/cluster/internal/hadooprpc"

// The Java classes of exceptions. Clients react to the class.
const (
	yarnExceptions         = "org.apache.hadoop.yarn.exceptions."
	classYarn              = yarnExceptions + "YarnException"
	classAppNotFound       = yarnExceptions + "ApplicationNotFoundException"
	classAttemptNotFound   = yarnExceptions + "ApplicationAttemptNotFoundException"
	classNoSuchContainer   = yarnExceptions + "ContainerNotFoundException"
	classNotRegistered     = yarnExceptions + "ApplicationMasterNotRegisteredException"
	classInvalidAMCall     = yarnExceptions + "InvalidApplicationMasterRequestException"
	classInvalidResource   = yarnExceptions + "InvalidResourceRequestException"
	classInvalidRelease    = yarnExceptions + "InvalidContainerReleaseException"
	classInvalidBlacklist  = yarnExceptions + "InvalidResourceBlacklistRequestException"
	classInvalidAuxService = yarnExceptions + "InvalidAuxServiceException"
	classNotEnabled        = yarnExceptions + "YARNFeatureNotEnabledException"
	classAccessControl     = "org.apache.hadoop.security.AccessControlException"
)

var (
	errAttemptNotFound    = hadooprpc.NewException(classAttemptNotFound, "the application attempt has ended")
	errNotRegistered      = hadooprpc.NewException(classNotRegistered, "the ApplicationMaster must register first")
	errContainerCompleted = hadooprpc.NewException(classYarn, "the container has already completed")
	errNodeUnreachable    = hadooprpc.NewException(classYarn, "the NodeManager does not respond")
)
