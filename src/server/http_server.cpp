#include "server/http_server.h"

#include <absl/strings/match.h>
#include <sys/resource.h>

#include <boost/asio/dispatch.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/ssl.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/basic_parser.hpp>
#include <boost/beast/http/status.hpp>
#include <list>

#include "base/error.h"

namespace skua {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using boost::beast::error_code;
using Tcp = asio::ip::tcp;
using Executor = asio::io_context::executor_type;
using Socket = asio::basic_stream_socket<Tcp, Executor>;
using Acceptor = asio::basic_socket_acceptor<Tcp, Executor>;
using Clock = std::chrono::steady_clock;
using Timer = asio::basic_waitable_timer<Clock, asio::wait_traits<Clock>, Executor>;

// Prepared statements travel in headers.
constexpr size_t kMaxHeaderBytes = 2 << 20;
// Above the longest statement in the widest characters, so that a long statement fails as a query.
constexpr size_t kMaxBodyBytes = 16 << 20;
constexpr size_t kReadBytes = 16 << 10;
constexpr auto kIdleTimeout = std::chrono::minutes(5);
constexpr size_t kMaxConnections = 10'000;
/// Of all the requests that are still arriving. A request of one read does not count.
constexpr size_t kMaxArrivingBytes = 256 << 20;

/// What all connections hold.
struct Load {
  std::atomic<size_t> connections = 0;
  std::atomic<size_t> arrivingBytes = 0;
};

/// Fills an HttpRequest directly: Beast's own container caps a header line at 64 KiB.
class RequestParser final : public http::basic_parser<true> {
 public:
  RequestParser() {
    header_limit(kMaxHeaderBytes);
    body_limit(kMaxBodyBytes);
    eager(true);
  }

  HttpRequest request;

 private:
  using Text = boost::beast::string_view;

  void on_request_impl(http::verb, Text method, Text target, int, error_code&) override {
    request.method = method;
    request.target = target;
  }
  void on_field_impl(http::field, Text name, Text value, error_code&) override { request.headers.add(name, value); }
  size_t on_body_impl(Text body, error_code&) override {
    request.body.append(body);
    return body.size();
  }
  size_t on_chunk_body_impl(uint64_t, Text body, error_code& error) override { return on_body_impl(body, error); }
  void on_response_impl(int, Text, int, error_code&) override {}
  void on_trailer_field_impl(http::field, Text, Text, error_code&) override {}
  void on_header_impl(error_code&) override {}
  void on_body_init_impl(const boost::optional<uint64_t>&, error_code&) override {}
  void on_chunk_header_impl(uint64_t, Text, error_code&) override {}
  void on_finish_impl(error_code&) override {}
};

HttpResponse refusal(const error_code& error) {
  if (error == http::error::header_limit) {
    return HttpResponse::text(431, fmt::format("The request's headers exceed {} bytes", kMaxHeaderBytes));
  }
  if (error == http::error::body_limit) {
    return HttpResponse::text(413, fmt::format("The request's body exceeds {} bytes", kMaxBodyBytes));
  }
  return HttpResponse::text(400, fmt::format("Malformed HTTP request: {}", error.message()));
}

/// Reads a request, waits for its reply, writes it, and starts again. Pending callbacks keep it alive.
class Connection : public std::enable_shared_from_this<Connection> {
 public:
  /// `tls` is null for plain HTTP.
  Connection(Socket socket, asio::ssl::context* tls, HttpHandler& handler, Load& load)
      : socket_(std::move(socket)), idleTimer_(socket_.get_executor()), handler_(handler), load_(load) {
    if (tls != nullptr) encrypted_.emplace(socket_, *tls);
    ++load_.connections;
  }
  ~Connection() {
    --load_.connections;
    load_.arrivingBytes -= arrivedBytes_;
  }

  void start() {
    error_code ignored;
    socket_.set_option(Tcp::no_delay(true), ignored);
    peer_ = socket_.remote_endpoint(ignored).address().to_string();
    closeWhenIdle();
    if (!encrypted_) return greet();
    encrypted_->async_handshake(asio::ssl::stream_base::server, [self = shared_from_this()](error_code error) {
      if (!error) self->greet();
    });
  }

 private:
  void greet() {
    load_.connections > kMaxConnections
        ? refuse(HttpResponse::text(503, fmt::format("Too many connections: {} are open", kMaxConnections)))
        : nextRequest();
  }

  void onStream(auto use) { encrypted_ ? use(*encrypted_) : use(socket_); }

  void closeWhenIdle() {
    idleTimer_.expires_at(lastActive_ + kIdleTimeout);
    idleTimer_.async_wait([weak = weak_from_this()](error_code error) {
      auto self = weak.lock();
      if (!self) return;
      if (Clock::now() < self->lastActive_ + kIdleTimeout) return self->closeWhenIdle();
      self->socket_.close(error);
    });
  }

  void nextRequest() {
    lastActive_ = Clock::now();
    parser_.emplace();
    toldToContinue_ = false;
    parse();
  }

  void read() {
    const auto onRead = [self = shared_from_this()](error_code error, size_t bytes) {
      if (error) return;
      self->buffer_.commit(bytes);
      self->arrivedBytes_ += bytes;
      if ((self->load_.arrivingBytes += bytes) <= kMaxArrivingBytes || self->arrivedBytes_ <= kReadBytes)
        return self->parse();
      self->refuse(HttpResponse::text(503, "Too many large requests are arriving at once"));
    };
    onStream([&](auto& stream) { stream.async_read_some(buffer_.prepare(kReadBytes), onRead); });
  }

  void refuse(const HttpResponse& response) {
    keepAlive_ = headOnly_ = false;
    write(response);
  }

  void parse() {
    while (buffer_.size() > 0 && !parser_->is_done()) {
      error_code error;
      buffer_.consume(parser_->put(buffer_.data(), error));
      if (error == http::error::need_more) break;
      if (error) return refuse(refusal(error));
    }
    if (parser_->is_done()) return dispatch();
    if (parser_->is_header_done() && !std::exchange(toldToContinue_, true) &&
        absl::EqualsIgnoreCase(parser_->request.headers.first("Expect").value_or(""), "100-continue")) {
      return send("HTTP/1.1 100 Continue\r\n\r\n", nullptr, &Connection::read);
    }
    read();
  }

  void dispatch() {
    keepAlive_ = parser_->keep_alive();
    headOnly_ = parser_->request.method == "HEAD";
    parser_->request.peer = peer_;
    parser_->request.cameOverTls = encrypted_.has_value();
    try {
      handler_.handle(std::move(parser_->request), [self = shared_from_this()](HttpResponse response) {
        asio::dispatch(self->socket_.get_executor(), [self, response = std::move(response)] { self->write(response); });
      });
    } catch (...) {
      keepAlive_ = false;
      write(HttpResponse::text(500, Error::from(std::current_exception()).message()));
    }
  }

  void write(const HttpResponse& response) {
    load_.arrivingBytes -= std::exchange(arrivedBytes_, 0);
    if (!keepAlive_) parser_.reset();
    std::string_view reason = http::obsolete_reason(http::int_to_status(response.status));
    std::string head = fmt::format("HTTP/1.1 {} {}\r\n", response.status, reason);
    auto out = std::back_inserter(head);
    for (auto [name, value] : response.headers.lines()) {
      // A quoted SQL name may hold a line break, which must not start a header of its own.
      std::ranges::replace_if(value, [](unsigned char byte) { return byte < ' ' || byte == 0x7f; }, ' ');
      fmt::format_to(out, "{}: {}\r\n", name, value);
    }
    if (response.status != 204)
      fmt::format_to(out, "Content-Length: {}\r\n", response.body ? response.body->size() : 0);
    head += keepAlive_ ? "\r\n" : "Connection: close\r\n\r\n";
    send(std::move(head), headOnly_ ? nullptr : response.body,
         keepAlive_ ? &Connection::nextRequest : &Connection::finish);
  }

  void send(std::string head, std::shared_ptr<const std::string> body, void (Connection::*then)()) {
    head_ = std::move(head);
    std::array<asio::const_buffer, 2> buffers{asio::buffer(head_), body ? asio::buffer(*body) : asio::const_buffer()};
    auto withoutChunking = [](const error_code& error, size_t) { return error ? 0 : SIZE_MAX; };
    const auto onWritten = [self = shared_from_this(), body = std::move(body), then](error_code error, size_t) {
      if (!error) std::invoke(then, *self);
    };
    onStream([&](auto& stream) { asio::async_write(stream, buffers, withoutChunking, onWritten); });
  }

  void finish() {
    error_code ignored;
    socket_.shutdown(Socket::shutdown_send, ignored);
    discard(4 * kMaxBodyBytes);
  }

  /// Closing with unread input would reset the connection before the client has read the refusal.
  void discard(int64_t allowance) {
    socket_.async_read_some(buffer_.prepare(kReadBytes),
                            [self = shared_from_this(), allowance](error_code error, size_t bytes) {
                              if (!error && allowance > 0) self->discard(allowance - static_cast<int64_t>(bytes));
                            });
  }

  Socket socket_;
  std::optional<asio::ssl::stream<Socket&>> encrypted_;
  Timer idleTimer_;
  HttpHandler& handler_;
  Load& load_;
  size_t arrivedBytes_ = 0;
  boost::beast::flat_buffer buffer_;
  std::optional<RequestParser> parser_;
  std::string peer_;
  std::string head_;
  Clock::time_point lastActive_ = Clock::now();
  bool keepAlive_ = false;
  bool headOnly_ = false;
  bool toldToContinue_ = false;
};

}  // namespace

class HttpServer::Implementation {
 public:
  Implementation(const std::string& address, uint16_t port, const TlsFiles& tls) {
    if (tls.isOn()) loadCertificate(tls);
    // The usual soft limit is 1,024 files.
    if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
      files.rlim_cur = files.rlim_max;
      setrlimit(RLIMIT_NOFILE, &files);
    }
    if (port == 0) return;
    error_code error;
    const asio::ip::address own = asio::ip::make_address(address.empty() ? "127.0.0.1" : address, error);
    if (error) fail(ErrorCode::CONFIGURATION_INVALID, "The address to listen on must be like 0.0.0.0, not {}", address);
    if (error = listen({own, port}); error) {
      fail(ErrorCode::GENERIC_USER_ERROR, "Cannot listen on port {}: {}", port, error.message());
    }
    // Some clients take "localhost" to mean ::1, which not every machine has.
    if (address.empty()) listen({asio::ip::address_v6::loopback(), port});
  }

  void run(HttpHandler& handler) {
    signals_.async_wait([this, &handler](error_code, int signal) {
      handler.drain();
      handler.tick();
      if (signal == SIGINT || handler.hasDrained()) context_.stop();
      signals_.async_wait([this](error_code, int) { context_.stop(); });
    });
    for (Acceptor& acceptor : acceptors_) accept(acceptor, handler);
    tick(handler);
    context_.run();
  }

 private:
  void loadCertificate(const TlsFiles& files) {
    tls_.emplace(asio::ssl::context::tls_server);
    error_code error;
    if (tls_->use_certificate_chain_file(files.certificate, error); error)
      fail(ErrorCode::CONFIGURATION_INVALID, "Cannot use the certificate {}: {}", files.certificate, error.message());
    if (tls_->use_private_key_file(files.key, asio::ssl::context::pem, error); error)
      fail(ErrorCode::CONFIGURATION_INVALID, "Cannot use the key {}: {}", files.key, error.message());
  }

  error_code listen(const Tcp::endpoint& endpoint) {
    try {
      acceptors_.emplace_back(context_.get_executor(), endpoint);
      return {};
    } catch (const boost::system::system_error& error) {
      return error.code();
    }
  }

  void accept(Acceptor& acceptor, HttpHandler& handler) {
    acceptor.async_accept([this, &acceptor, &handler](error_code error, Socket socket) {
      // Out of file descriptors, trying again at once would spin.
      if (error) return stalled_.push_back(&acceptor);
      std::make_shared<Connection>(std::move(socket), tls_ ? &*tls_ : nullptr, handler, load_)->start();
      accept(acceptor, handler);
    });
  }

  void tick(HttpHandler& handler) {
    ticker_.expires_after(HttpHandler::kTickInterval);
    ticker_.async_wait([this, &handler](error_code) {
      for (Acceptor* acceptor : std::exchange(stalled_, {})) accept(*acceptor, handler);
      // Asking before the tick leaves the last reply an interval to get out.
      if (handler.hasDrained()) return context_.stop();
      handler.tick();
      tick(handler);
    });
  }

  Load load_;
  std::optional<asio::ssl::context> tls_;
  asio::io_context context_{1};
  asio::signal_set signals_{context_, SIGINT, SIGTERM};
  Timer ticker_{context_.get_executor()};
  std::list<Acceptor> acceptors_;
  std::vector<Acceptor*> stalled_;
};

HttpServer::HttpServer(const std::string& address, uint16_t port, const TlsFiles& tls)
    : implementation_(std::make_unique<Implementation>(address, port, tls)) {}

HttpServer::~HttpServer() = default;

void HttpServer::run(HttpHandler& handler) { implementation_->run(handler); }

}  // namespace skua
