package mcp

import (
	"context"
	"io"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// Once the input has ended, the wait tool goes on for lastWait, and all answers together get answersAfterEOF.
const lastWait, answersAfterEOF = 3 * time.Second, 20 * time.Second

// connection wraps the SDK's connection to the client. The SDK drops its pending answers when
// it learns that the input has ended, so Read tells it only once they are written.
type connection struct {
	sdk.Connection
	transport  sdk.Transport
	inputEnded context.Context
	endInput   context.CancelFunc
	// unanswered holds the ids of the requests that have no answer yet, and answered signals that one has left it.
	unanswered sync.Map
	answered   chan struct{}
}

type nopCloser struct{ io.Writer }

func (nopCloser) Close() error { return nil }

func newConnection(in io.Reader, out io.Writer) *connection {
	c := &connection{transport: &sdk.IOTransport{Reader: io.NopCloser(in), Writer: nopCloser{out}}, answered: make(chan struct{}, 1)}
	c.inputEnded, c.endInput = context.WithCancel(context.Background())
	return c
}

func (c *connection) Connect(ctx context.Context) (_ sdk.Connection, err error) {
	c.Connection, err = c.transport.Connect(ctx)
	return c, err
}

func (c *connection) Read(ctx context.Context) (jsonrpc.Message, error) {
	message, err := c.Connection.Read(ctx)
	if err != nil {
		c.endInput()
		c.awaitAnswers(ctx)
	} else if request, ok := message.(*jsonrpc.Request); ok && request.IsCall() && request.Method != "subscriptions/listen" {
		// A subscription is answered only when the connection ends.
		c.unanswered.Store(request.ID, true)
	}
	return message, err
}

func (c *connection) Write(ctx context.Context, message jsonrpc.Message) error {
	err := c.Connection.Write(ctx, message)
	if answer, ok := message.(*jsonrpc.Response); ok {
		c.unanswered.Delete(answer.ID)
		select {
		case c.answered <- struct{}{}:
		default:
		}
	}
	return err
}

func (c *connection) awaitAnswers(ctx context.Context) {
	ctx, stop := context.WithTimeout(ctx, answersAfterEOF)
	defer stop()
	for id := range c.unanswered.Range {
		for _, waiting := c.unanswered.Load(id); waiting; _, waiting = c.unanswered.Load(id) {
			select {
			case <-c.answered:
			case <-ctx.Done():
				return
			}
		}
	}
}
