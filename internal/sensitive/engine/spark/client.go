package spark

import (
	"context"
	"crypto/tls"
	"io"
	"maps"
	"math"
	"strings"
	"time"

	"github.com/google/uuid"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
)

const (
	service = "/spark.connect.SparkConnectService/"

	// pingAfter is just over the five minutes below which a gRPC server hangs up on pings.
	pingAfter   = 310 * time.Second
	pingTimeout = time.Minute
	// farewellTimeout is how long a server gets to act on an interruption or a goodbye.
	farewellTimeout = 10 * time.Second
)

// A client makes the calls of one Spark Connect session. Its errors are gRPC's own.
type client struct {
	endpoint
	conn *grpc.ClientConn
	id   string
	// serverID is the server's own name for the session. Sending it back makes an error of a
	// restart or an expiry, after which the server would start afresh, without our settings.
	serverID string
}

func newClient(e endpoint) (*client, error) {
	transport := insecure.NewCredentials()
	if e.secure {
		transport = credentials.NewTLS(&tls.Config{})
	}
	conn, err := grpc.NewClient("dns:///"+e.hostPort,
		grpc.WithTransportCredentials(transport),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(math.MaxInt32)),
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: pingAfter, Timeout: pingTimeout}),
		grpc.WithDisableServiceConfig(),
	)
	return &client{endpoint: e, conn: conn, id: uuid.NewString()}, err
}

func (c *client) request(method string, contents fields) proto.Message {
	all := fields{"session_id": c.id, "user_context": fields{"user_id": c.user}, "client_type": c.agent}
	if c.serverID != "" && method != "ReleaseSession" {
		all["client_observed_server_side_session_id"] = c.serverID
	}
	maps.Copy(all, contents)
	return newMessage(method+"Request", all)
}

func (c *client) withHeaders(ctx context.Context) context.Context {
	return metadata.NewOutgoingContext(ctx, metadata.New(c.headers))
}

// call makes a request that has one response.
func (c *client) call(ctx context.Context, method string, contents fields) (wireMessage, error) {
	response := wireMessage{newMessage(method+"Response", nil).ProtoReflect()}
	invoke := func() error {
		return c.conn.Invoke(c.withHeaders(ctx), service+method, c.request(method, contents), response.Interface())
	}
	err := invoke()
	for brokeAt := (time.Time{}); err != nil && !strings.HasPrefix(method, "Release") && c.awaitsRetry(ctx, err, &brokeAt); { // the others can all be repeated
		err = invoke()
	}
	if err == nil && c.serverID == "" {
		c.serverID = response.at("server_side_session_id").String()
	}
	return response, err
}

// execute runs a plan and hands over each response.
//
// The execution is reattachable: the server ends its stream every two minutes, and drops
// the job if no one asks for the rest within five. It runs any other kind to the end, even
// for a client that is gone.
func (c *client) execute(ctx context.Context, plan fields, each func(wireMessage) error) error {
	operation := uuid.NewString()
	defer c.release(operation)
	method, request := "ExecutePlan", fields{
		"operation_id": operation, "plan": plan,
		"request_options": []any{fields{"reattach_options": fields{"reattachable": true}}},
	}
	rest := fields{"operation_id": operation}
	var brokeAt time.Time
	for plain, complete := request, false; !complete; {
		err := c.receive(ctx, method, request, func(response wireMessage) error {
			rest["last_response_id"], brokeAt = response.at("response_id").String(), time.Time{}
			complete = complete || response.has("result_complete")
			return each(response)
		})
		method, request = "ReattachExecute", rest
		switch {
		case err == nil:
			brokeAt = time.Time{}
		case !brokeAt.IsZero() && rest["last_response_id"] == nil && strings.Contains(err.Error(), "INVALID_HANDLE.OPERATION_NOT_FOUND"): // the plan never arrived
			method, request = "ExecutePlan", plain
		case !c.awaitsRetry(ctx, err, &brokeAt):
			return err
		}
	}
	return nil
}

// patience is how long a broken connection is tried again. The server keeps a job for five minutes.
var patience = 2 * time.Minute

// awaitsRetry reports, after a pause, whether a call should be made again. It notes when the connection broke.
func (c *client) awaitsRetry(ctx context.Context, err error, brokeAt *time.Time) bool {
	isBroken := status.Code(err) == codes.Unavailable || status.Code(err) == codes.Internal && strings.Contains(err.Error(), "INVALID_CURSOR.DISCONNECTED")
	if brokeAt.IsZero() {
		*brokeAt = time.Now()
	}
	if !isBroken || c.serverID == "" || time.Since(*brokeAt) > patience {
		return false
	}
	select {
	case <-ctx.Done():
		return false
	case <-time.After(50*time.Millisecond + time.Since(*brokeAt)/8):
		c.conn.ResetConnectBackoff()
		return true
	}
}

// receive makes a request whose answer is a stream of an execution's responses.
func (c *client) receive(ctx context.Context, method string, contents fields, each func(wireMessage) error) error {
	ctx, cancel := context.WithCancel(c.withHeaders(ctx))
	defer cancel()
	stream, err := c.conn.NewStream(ctx, &grpc.StreamDesc{ServerStreams: true}, service+method)
	if err != nil {
		return err
	}
	// After io.EOF the reason comes from RecvMsg.
	if err := stream.SendMsg(c.request(method, contents)); err != nil && err != io.EOF {
		return err
	}
	for {
		response := newMessage("ExecutePlanResponse", nil)
		if err := stream.RecvMsg(response); err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
		if err := each(wireMessage{response.ProtoReflect()}); err != nil {
			return err
		}
	}
}

// release interrupts an execution if it still runs, and frees its responses. It outlives
// a cancelled context, and connects again if the connection was lost.
func (c *client) release(operation string) {
	ctx, cancel := context.WithTimeout(context.Background(), farewellTimeout)
	defer cancel()
	_, _ = c.call(ctx, "ReleaseExecute", fields{"operation_id": operation, "release_all": fields{}})
}

// command runs a command for its effect.
func (c *client) command(ctx context.Context, command fields) error {
	return c.execute(ctx, fields{"command": command}, func(wireMessage) error { return nil })
}

// Close releases the session, which ends its jobs and drops its views and checkpoints. The
// checkpoints' files stay until the driver next collects its garbage: no call removes them.
func (c *client) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), farewellTimeout)
	defer cancel()
	if c.serverID != "" {
		c.conn.ResetConnectBackoff()
		_, _ = c.call(ctx, "ReleaseSession", nil)
	}
	_ = c.conn.Close()
}

// configure changes settings of the session.
func (c *client) configure(ctx context.Context, settings map[string]string) error {
	var pairs []any
	for key, value := range settings {
		pairs = append(pairs, fields{"key": key, "value": value})
	}
	_, err := c.call(ctx, "Config", fields{"operation": fields{"set": fields{"pairs": pairs}}})
	return err
}

// createView names a relation, for this session alone.
func (c *client) createView(ctx context.Context, name string, relation fields) error {
	return c.command(ctx, fields{"create_dataframe_view": fields{"name": name, "input": relation, "replace": true}})
}

func sqlRelation(query string) fields { return fields{"sql": fields{"query": query}} }
