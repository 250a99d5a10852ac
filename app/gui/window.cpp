#include "gui/window.hpp"

#include <GLFW/glfw3.h>
#include <imgui_impl_glfw.h>
#include <imgui_impl_opengl3.h>
#include <imgui_internal.h>
#include <png.h>

#include "gui/shell.hpp"
#include "sys/folder_store.hpp"

namespace kcache::gui {
namespace {

// ImGui needs a few frames after a change to settle sizes and scrolling.
constexpr int frames_to_settle = 4;
constexpr double progress_interval_seconds = 0.05;

Error window_error(std::string_view what) {
  const char* reason = nullptr;
  glfwGetError(&reason);
  return Error::format("{} ({}). Every command works without one: try `kcache stats`.", what,
                       reason ? reason : "no reason given");
}

// GLFW, one OpenGL window, and ImGui on top.
class Window {
 public:
  explicit Window(const app::WindowOptions& options) : chosen_scale_(options.scale) {
    const bool is_screenshot = !options.screenshot.empty();
    const bool is_headless =
        is_screenshot && !environment_variable("DISPLAY") && !environment_variable("WAYLAND_DISPLAY");
    if (is_headless)
      glfwInitHint(GLFW_PLATFORM, GLFW_PLATFORM_NULL);
    else if (!environment_variable("WAYLAND_DISPLAY"))
      glfwInitHint(GLFW_PLATFORM, GLFW_PLATFORM_X11);
    if (!glfwInit()) throw window_error("there is no display for the window");
    if (is_headless) glfwWindowHint(GLFW_CONTEXT_CREATION_API, GLFW_EGL_CONTEXT_API);
    if (is_screenshot) chosen_scale_ = chosen_scale_.value_or(1);
    glfwWindowHint(GLFW_VISIBLE, is_screenshot ? GLFW_FALSE : GLFW_TRUE);
    glfwWindowHint(GLFW_SCALE_TO_MONITOR, chosen_scale_ ? GLFW_FALSE : GLFW_TRUE);
    glfwWindowHintString(GLFW_X11_CLASS_NAME, "kcache");

    const auto pixels = [&](int length) {
      return static_cast<int>(static_cast<float>(length) * chosen_scale_.value_or(1));
    };
    handle_ = glfwCreateWindow(pixels(options.width), pixels(options.height), "kcache", nullptr, nullptr);
    if (!handle_) throw window_error("OpenGL gave no window");
    glfwMakeContextCurrent(handle_);
    glfwSwapInterval(1);
    glfwSetWindowUserPointer(handle_, this);
    glfwSetDropCallback(handle_, [](GLFWwindow* handle, int, const char** paths) {
      static_cast<Window*>(glfwGetWindowUserPointer(handle))->dropped = *paths;
    });

    ImGui::CreateContext();
    ImGui_ImplGlfw_InitForOpenGL(handle_, true);
    ImGui_ImplOpenGL3_Init();
  }

  Window(const Window&) = delete;
  Window& operator=(const Window&) = delete;

  ~Window() {
    ImGui_ImplOpenGL3_Shutdown();
    ImGui_ImplGlfw_Shutdown();
    ImGui::DestroyContext();
    glfwTerminate();
  }

  [[nodiscard]] bool is_closed() const { return glfwWindowShouldClose(handle_) != 0; }

  void draw(Shell& shell) const {
    shell.prepare(chosen_scale_.value_or(ImGui_ImplGlfw_GetContentScaleForWindow(handle_)));
    ImGui_ImplOpenGL3_NewFrame();
    ImGui_ImplGlfw_NewFrame();
    ImGui::NewFrame();
    shell.draw();
    ImGui::Render();
    ImGui_ImplOpenGL3_RenderDrawData(ImGui::GetDrawData());
  }

  void present() const { glfwSwapBuffers(handle_); }

  void save(const fs::path& path) const {
    int width = 0;
    int height = 0;
    glfwGetFramebufferSize(handle_, &width, &height);
    png_image image{.version = PNG_IMAGE_VERSION,
                    .width = static_cast<png_uint_32>(width),
                    .height = static_cast<png_uint_32>(height),
                    .format = PNG_FORMAT_RGB};
    std::vector<png_byte> pixels(size_t{3} * image.width * image.height);
    glPixelStorei(GL_PACK_ALIGNMENT, 1);
    glReadPixels(0, 0, width, height, GL_RGB, GL_UNSIGNED_BYTE, pixels.data());
    const int bottom_up = -3 * width;
    if (!png_image_write_to_file(&image, path.c_str(), 0, pixels.data(), bottom_up, nullptr)) {
      throw Error::format("cannot write {}: {}", path.native(), image.message);
    }
  }

  std::string dropped;

 private:
  std::optional<float> chosen_scale_;
  GLFWwindow* handle_ = nullptr;
};

void take_screenshot(const Window& window, Shell& shell, app::Session& session, const fs::path& path) {
  for (int frame = 0; frame < 2 * frames_to_settle; ++frame) {
    while (!session.tasks.idle()) {
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
      session.tasks.poll();
    }
    window.draw(shell);
  }
  if (session.status.tone == app::Tone::bad) throw Error(session.status.text);
  window.save(path);
}

void interact(Window& window, Shell& shell, app::Session& session) {
  for (int frames_left = frames_to_settle; !window.is_closed(); --frames_left) {
    if (frames_left > 0 || ImGui::IsAnyMouseDown()) {
      glfwPollEvents();
    } else if (session.tasks.idle()) {
      glfwWaitEvents();
      frames_left = frames_to_settle;
    } else {
      glfwWaitEventsTimeout(progress_interval_seconds);
    }
    if (session.poll() || !ImGui::GetCurrentContext()->InputEventsQueue.empty()) frames_left = frames_to_settle;
    if (!window.dropped.empty()) session.open(std::exchange(window.dropped, ""));
    window.draw(shell);
    window.present();
  }
}

}  // namespace

void run_window(const app::Launch& launch, const app::WindowOptions& options) {
  app::check_launch(launch);
  Window window(options);
  // A screenshot looks the same for everyone.
  app::Session session(launch, glfwPostEmptyEvent,
                       options.screenshot.empty() ? app::Settings::load() : app::Settings());
  session.settings.is_light = options.is_light.value_or(session.settings.is_light);
  Shell shell(session);
  if (!options.screenshot.empty()) return take_screenshot(window, shell, session, options.screenshot);
  interact(window, shell, session);
  must(session.settings.save());
}

}  // namespace kcache::gui
