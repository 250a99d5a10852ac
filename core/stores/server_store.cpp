// PyTorch's remote cache (torch/_inductor/remote_cache.py), seen in 2.14. A key is "pt2:<cache>::<key>:c1", and a value
// is JSON: {"data": <a pickle in base64>, "time_taken_ms": 4100} for graphs and autograd records.
#include <list>
#include <unordered_set>

#include "formats/graph.hpp"
#include "formats/key.hpp"
#include "stores/redis.hpp"
#include "stores/sorts.hpp"
#include "sys/hash.hpp"
#include "sys/json.hpp"

namespace kcache {
namespace {

constexpr std::string_view graph_keys = "pt2:fx-graph-v1::";
constexpr std::string_view autograd_keys = "pt2:autograd-experimental::";
constexpr std::string_view key_ending = ":c1";
constexpr size_t keys_per_batch = 1000;
constexpr size_t bytes_per_batch = 16 << 20;

bool is_pickle_path(std::string_view path) { return path.starts_with("fxgraph/") || path.starts_with("aotautograd/"); }

std::string path_of_key(const std::string& name) {
  const std::string_view key = text_between(name, "::", key_ending);
  const std::string_view cache = text_between(name, "pt2:", "::");
  const bool is_usual = name == fmt::format("pt2:{}::{}{}", cache, key, key_ending);
  if (is_usual && name.starts_with(graph_keys) && is_key(key, 'f'))
    return fmt::format("fxgraph/{}/{}/entry", key_folder(key), key);
  if (is_usual && name.starts_with(autograd_keys) && is_key(key, 'a')) return fmt::format("aotautograd/{}/entry", key);
  if (is_usual && is_hex(key, 64) && (is_hex(cache, 64) || cache == "bundled-autotune-v1"))
    return fmt::format("autotune/{}/{}.best_config", cache, key);
  return "other/" + name;
}

std::string key_of_path(std::string_view path) {
  const std::string_view folder = file_name(parent_path(path));
  if (is_pickle_path(path))
    return fmt::format("{}{}{}", path.starts_with("fxgraph/") ? graph_keys : autograd_keys, folder, key_ending);
  if (path.starts_with("autotune/")) return fmt::format("pt2:{}::{:.64}{}", folder, file_name(path), key_ending);
  return std::string(text_after(path, "other/"));
}

Result<InputFile> file_of_value(std::string_view path, std::string value) {
  if (!is_pickle_path(path)) return InputFile::holding(std::move(value));
  return parse_json(value)
      .and_then([](const Json& json) { return from_base64(text_member(json, "data")); })
      .transform(InputFile::holding);
}

class ServerStore : public Store {
 public:
  explicit ServerStore(const RedisAddress& address) : Store(Sort::server, address.label), address_(address) {
    reads_without_trace_ = with_connection([](RedisConnection& server) {
      server.call({"PING"});
      return server.reads_without_trace();
    });
  }

  [[nodiscard]] bool reads_without_trace() const override { return reads_without_trace_; }

  [[nodiscard]] unsigned reader_threads() const override { return 4; }

  [[nodiscard]] Result<InputFile> open_file(const std::string& path) const override {
    RedisReply value =
        with_connection([&](RedisConnection& server) { return server.call({"GET", key_of_path(path)}); });
    if (!value.text) return std::unexpected(Error("the server no longer has " + path, ENOENT));
    return file_of_value(path, *std::move(value.text));
  }

  void walk(const Monitor& monitor, const std::function<void(Listing)>& visit) const override {
    std::unordered_set<std::string> seen;  // SCAN may give a key twice.
    std::string cursor = "0";
    do {
      monitor.throw_if_stopped();
      RedisReply page = with_connection([&](RedisConnection& server) {
        return server.call({"SCAN", cursor, "MATCH", "pt2:*", "COUNT", std::to_string(keys_per_batch)});
      });
      if (page.items.size() != 2) throw Error::format("{} does not answer as Redis does", address_.label);
      cursor = page.items[0].text.value_or("0");
      Strings keys;
      for (const RedisReply& key : page.items[1].items) {
        if (key.text && seen.insert(*key.text).second) keys.push_back(*key.text);
      }
      visit_directories(describe(keys), visit);
      monitor.progress(seen.size(), 0);
    } while (cursor != "0");
  }

  void remove(std::span<const File* const> files) const override {
    for (const auto batch : files | std::views::chunk(keys_per_batch)) {
      Strings command{"UNLINK"};
      for (const File* file : batch) command.push_back(key_of_path(file->path));
      with_connection([&](RedisConnection& server) { return server.call(command); });
    }
  }

 private:
  // A connection that threw is not used again.
  template <class Use>
  std::invoke_result_t<Use, RedisConnection&> with_connection(const Use& use) const {
    std::list<RedisConnection> taken;
    std::unique_lock lock(mutex_);
    // A server may close one that rests, as while the user reads a plan.
    if (now() - last_call_ > std::chrono::seconds(1)) idle_.clear();
    if (!idle_.empty()) taken.splice(taken.end(), idle_, idle_.begin());
    lock.unlock();
    auto result = use(taken.empty() ? taken.emplace_back(address_) : taken.front());
    lock.lock();
    idle_.splice(idle_.end(), taken);
    last_call_ = now();
    return result;
  }

  [[nodiscard]] std::vector<File> describe(const Strings& keys) const {
    std::vector<Strings> questions;
    for (const std::string& key : keys)
      questions.append_range(std::array{Strings{"OBJECT", "IDLETIME", key}, reads_without_trace_
                                                                                ? Strings{"STRLEN", key}
                                                                                : Strings{"MEMORY", "USAGE", key}});
    return with_connection([&](RedisConnection& server) {
      std::vector<RedisReply> answers = server.pipeline(questions);
      std::vector<File> files;
      for (const auto [index, key] : std::views::enumerate(keys)) {
        const RedisReply& idle = answers[2 * index];
        RedisReply& length = answers[2 * index + 1];
        const bool is_gone = !idle.number && idle.error.empty();
        if (is_gone || length.error.starts_with("WRONGTYPE")) continue;
        // A server that counts how often a key is used does not know when, and every key then looks just used.
        const Moment used =
            now() - std::chrono::seconds(std::clamp<int64_t>(idle.number.value_or(0), 0, 1'000'000'000));
        const auto bytes = static_cast<uint64_t>(
            std::max<int64_t>(server.checked(std::move(length), "to tell a size").number.value_or(0), 0));
        files.push_back({path_of_key(key), {bytes, 0, used, used}});
      }
      return files;
    });
  }

  RedisAddress address_;
  bool reads_without_trace_ = false;
  mutable std::mutex mutex_;
  mutable std::list<RedisConnection> idle_;
  mutable Moment last_call_;
};

class ServerDestination : public Destination {
 public:
  explicit ServerDestination(const RedisAddress& address) : server_(address) { server_.call({"PING"}); }

  [[nodiscard]] Store::Sort sort() const override { return Store::Sort::server; }
  // The key of a tuning result holds a digest that its name in a folder does not.
  [[nodiscard]] bool can_hold(std::string_view path) const override {
    return is_pickle_path(path) || path.starts_with("autotune/");
  }

  std::vector<bool> receive(std::span<const Parcel> parcels, const Monitor& monitor) override {
    std::vector<bool> is_new;
    for (const auto batch : parcels | std::views::chunk(keys_per_batch)) {
      // A key has one value, so of a graph's variants under other guards only the last gets there.
      std::vector<Strings> questions;
      for (const Parcel& parcel : batch) questions.push_back({"EXISTS", key_of_path(parcel.items.back().path)});
      std::vector<RedisReply> answers = server_.pipeline(questions);
      for (const auto [parcel, answer] : std::views::zip(batch, answers)) {
        monitor.throw_if_stopped();
        const bool is_there = server_.checked(std::move(answer), "EXISTS").number != 0;
        is_new.push_back(!is_there || !may_stay(parcel.items.back()));
        if (is_new.back()) queue(parcel.items.back());
        monitor.progress(is_new.size(), parcels.size());
      }
      flush();
    }
    return is_new;
  }

 private:
  bool may_stay(const Parcel::Item& item) {
    RedisReply value = server_.call({"GET", key_of_path(item.path)});
    Result<InputFile> there = file_of_value(item.path, std::move(value.text).value_or(""));
    return there && item.may_stay(*std::move(there));
  }

  void queue(const Parcel::Item& item) {
    std::string value = must(item.open().and_then(&InputFile::read_all));
    if (is_pickle_path(item.path)) {
      const auto time =
          GraphFile::read(InputFile::holding(value)).transform(&GraphFile::compile_time).value_or(std::nullopt);
      value = dump_json({{"data", to_base64(value)},
                         {"time_taken_ms", static_cast<int64_t>(time.value_or(Seconds(0)).count() * 1000)}});
    }
    queued_bytes_ += value.size();
    queued_.push_back({"SET", key_of_path(item.path), std::move(value)});
    if (queued_bytes_ > bytes_per_batch) flush();
  }

  void flush() {
    for (RedisReply& reply : server_.pipeline(std::exchange(queued_, {})))
      std::ignore = server_.checked(std::move(reply), "SET");
    queued_bytes_ = 0;
  }

  RedisConnection server_;
  std::vector<Strings> queued_;
  size_t queued_bytes_ = 0;
};

}  // namespace

std::shared_ptr<const Store> open_server(const std::string& url) {
  return std::make_shared<ServerStore>(RedisAddress::parse(url));
}

std::unique_ptr<Destination> server_destination(const std::string& url) {
  return std::make_unique<ServerDestination>(RedisAddress::parse(url));
}

}  // namespace kcache
